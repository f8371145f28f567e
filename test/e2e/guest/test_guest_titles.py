"""Programs that write a title over their arguments and environment, and servers that also fork."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from e2e.guest.sandbox import EMPTY, IN_NEED_OF_REPAIR, run_sandboxed
from e2e.launchers.private import require
from support.harness import CACHE, SHIM

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

SCRIPTS = Path(__file__).with_name("scripts")
SETTINGS = {
    "plain": (EMPTY, IN_NEED_OF_REPAIR),
    "shim": (SHIM, {"HIP_VISIBLE_DEVICES": "4,6"}),
    "repair": (SHIM, IN_NEED_OF_REPAIR),
}

# Each title is longer than its program's arguments, so it needs the environment's room.
TITLES = {
    "gunicorn": [
        "gunicorn: master [a name that is longer than the command line]",
        "gunicorn: worker [a name that is longer than the command line]",
    ],
    "nginx": [
        "nginx: master process nginx -p . -e stderr -c nginx.conf",
        "nginx: worker process",
    ],
    "postgres": [
        "postgres",
        "postgres: autovacuum launcher",
        "postgres: background writer",
        "postgres: checkpointer",
        "postgres: logical replication launcher",
        "postgres: walwriter",
    ],
}
FILES = {
    "settings.py": """
bind = "127.0.0.1:8080"
proc_name = "a name that is longer than the command line"
""",
    "app.py": """
def app(request, respond):
    respond("200 OK", [])
    return [f"hello from {request['SERVER_NAME']}".encode()]
""",
    "nginx.conf": """
daemon off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path /tmp;
    fastcgi_temp_path /tmp;
    proxy_temp_path /tmp;
    scgi_temp_path /tmp;
    uwsgi_temp_path /tmp;
    server {
        listen 127.0.0.1:8080;
        return 200 "hello from $server_addr";
    }
}
""",
}


@pytest.fixture(scope="module")
def unpacked():
    """Mounts with Debian's nginx, PostgreSQL and PHP. Installing those would start services."""
    tree = CACHE / "debian-unpacked"
    if not tree.exists():
        require("apt-get")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            packages = ["nginx", "php8.2-cli", "postgresql-15", "postgresql-client-15"]
            subprocess.run(["apt-get", "download", *packages], cwd=folder, check=True)
            for package in Path(folder).glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, "tree"], cwd=folder, check=True)
            Path(folder, "tree").rename(tree)
    return {tree: "/opt", SCRIPTS: "/run/scripts"}


@pytest.fixture(scope="module")
def cluster(unpacked, tmp_path_factory):
    """An archive of an empty PostgreSQL cluster."""
    script = """
        /opt/usr/lib/postgresql/15/bin/initdb --no-sync --auth=trust --wal-segsize=1 /tmp/data
        echo "listen_addresses = '127.0.0.1'" >>/tmp/data/postgresql.conf
        echo "unix_socket_directories = ''" >>/tmp/data/postgresql.conf
        echo "fsync = off" >>/tmp/data/postgresql.conf
        tar -C /tmp -cf cluster.tar data
    """
    outcome = run_sandboxed(["sh", "-ec", script], {}, EMPTY, mounts=unpacked)
    assert outcome.status == 0, outcome.stderr
    archive = tmp_path_factory.mktemp("postgres") / "cluster.tar"
    archive.write_bytes(outcome.files["cluster.tar"])
    archive.chmod(0o644)
    return archive


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("server", TITLES)
def test_a_server_answers_and_sets_its_titles(server, setting, unpacked, request, tmp_path):
    preload, masks = SETTINGS[setting]
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    argv = ["python3", "/run/scripts/serve.py", server, json.dumps(masks), *TITLES[server]]
    mounts = dict(unpacked)
    if server == "gunicorn":
        require("gunicorn")
    if server == "postgres":
        mounts[request.getfixturevalue("cluster")] = "/run/cluster.tar"
        argv = ["sh", "-ec", 'tar -C /tmp -xf /run/cluster.tar; exec "$@"', "sh", *argv]
    env = {"PGDATA": "/tmp/data"}
    outcome = run_sandboxed(argv, env, preload, files=tmp_path, mounts=mounts)
    assert outcome.status == 0, outcome.stderr
    expected = {"answer": "hello from 127.0.0.1", "titles": TITLES[server], "status": 0}
    assert json.loads(outcome.stdout) == expected, outcome.stderr
    assert "visshim" not in outcome.stderr


# Each sets a title of $LENGTH letters. It prints the title, then the mask as its child sees it.
INTERPRETERS = {
    "python3 -c": "import os, setproctitle; length = int(os.environ['LENGTH']);"
    " setproctitle.setproctitle('t' * length); os.system(os.environ['REPORT'])",
    "ruby -e": "$0 = 't' * ENV['LENGTH'].to_i; system(ENV['REPORT'])",
    "perl -e": "$0 = 't' x $ENV{LENGTH}; system($ENV{REPORT})",
    "/opt/usr/bin/php8.2 -n -r": "cli_set_process_title(str_repeat('t', getenv('LENGTH')));"
    " system(getenv('REPORT'));",
}
REPORT = r"tr -d '\0 ' </proc/$PPID/cmdline; echo; printenv HIP_VISIBLE_DEVICES"


@pytest.mark.parametrize("length", [500, 5000], ids=["fits", "is-cut"])
@pytest.mark.parametrize("interpreter", INTERPRETERS, ids=["python", "ruby", "perl", "php"])
def test_a_repair_leaves_a_title_the_room_before_the_mask(interpreter, length, unpacked):
    argv = [*interpreter.split(), INTERPRETERS[interpreter]]
    if not argv[0].startswith("/opt"):
        require(argv[0])
    env = {"ROOM": "x" * 500, **IN_NEED_OF_REPAIR, "LENGTH": str(length), "REPORT": REPORT}

    def title_and_mask(preload):
        outcome = run_sandboxed(argv, env, preload, mounts=unpacked)
        assert (outcome.status, outcome.stderr) == (0, "")
        return outcome.stdout.splitlines()

    title, mask = title_and_mask(EMPTY)
    assert (title.startswith("t" * 500), mask) == (True, "[4, 6]")
    title, mask = title_and_mask(SHIM)
    assert (title.startswith("t" * 500), mask) == (True, "4,6")
