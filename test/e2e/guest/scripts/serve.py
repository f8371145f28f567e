"""Runs inside the sandbox: starts a server, asks it once over loopback, and stops it.

    serve.py SERVER MASKS TITLE...

MASKS is a JSON object, so that the server is the first process to see them, and to repair them.
Prints JSON: the answer, the titles of the server's processes, and its exit status. Processes set
their titles some time after they start, so it waits a while for those that it was told to expect.
"""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

PATIENCE = 40
POSTGRES = "/opt/usr/lib/postgresql/15/bin"


def ask_over_http():
    with urllib.request.urlopen("http://127.0.0.1:8080/", timeout=PATIENCE) as response:
        return response.read().decode()


def ask_postgres():
    query = "select 'hello from ' || host(inet_server_addr())"
    argv = [f"{POSTGRES}/psql", "-XAt", "-h", "127.0.0.1", "-d", "postgres", "-c", query]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.strip()


SERVERS = {
    "gunicorn": ("gunicorn -c settings.py app:app", ask_over_http),
    "nginx": ("nginx -p . -e stderr -c nginx.conf", ask_over_http),
    "postgres": ("postgres", ask_postgres),
}


def titles(pid):
    """Of a process and its children, as ps shows them. None if one has just ended."""
    try:
        pids = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        lines = [Path(f"/proc/{each}/cmdline").read_text() for each in pids]
    except OSError:
        return None
    return sorted(line.replace("\0", " ").strip() for line in lines)


def eventually(read, is_ready):
    deadline = time.monotonic() + PATIENCE
    while not is_ready(value := read()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return value


def main(name, masks, *expected):
    command, ask = SERVERS[name]
    os.environ["PATH"] += f":/opt/usr/sbin:{POSTGRES}"
    env = {**os.environ, **json.loads(masks)}
    server = subprocess.Popen(command.split(), env=env, stdout=sys.stderr)

    def answer():
        try:
            return ask()
        except (OSError, subprocess.CalledProcessError):
            return None

    report = {"answer": eventually(answer, lambda text: text or server.poll() is not None)}
    report["titles"] = eventually(lambda: titles(server.pid), lambda now: now == sorted(expected))
    server.send_signal(signal.SIGTERM)
    print(json.dumps({**report, "status": server.wait()}))


main(*sys.argv[1:])
