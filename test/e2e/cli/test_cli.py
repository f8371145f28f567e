"""What all commands share: help, suggestions, usage errors, man pages and completion."""

import re
import shlex
import shutil

import pytest

from support.harness import BUILD, CODES, ROOT, VISSHIM, assert_stopped, run

COMMANDS = ["run", "env", "doctor", "list", "ps", "inspect", "platform"]
PAGES = [source.stem for source in (ROOT / "docs/man").glob("*.scd")] + ["visshim-findings.7"]


def visshim(*arguments):
    return run([VISSHIM, *arguments])


def complete(line):
    """What bash offers at the end of `line`."""
    script = """
        source "$1"; shift
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _visshim; echo "${COMPREPLY[*]}"
    """
    words = [VISSHIM, *line.replace("=", " = ").split(" ")[1:]]
    result = run(["bash", "-uc", script, "bash", ROOT / "src/cli/completion.bash", *words])
    assert result.stderr == ""
    return set(result.stdout.split())


def test_help_the_main_page_and_completion_name_the_same_commands():
    assert re.findall(r"^  ([a-z]+)  ", visshim("--help").stdout, re.MULTILINE) == COMMANDS
    page = (ROOT / "docs/man/visshim.1.scd").read_text()
    assert re.findall(r"^\*visshim-([a-z]+)\*\(1\)$", page, re.MULTILINE) == COMMANDS
    assert complete("visshim ") == {*COMMANDS, "--help", "--version"}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_fits_80_columns(command):
    result = visshim(command, "--help")
    assert (result.status, result.stderr) == (0, "")
    assert f"visshim {command}" in result.stdout.partition("\nExamples:\n")[2]
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert visshim("help", command) == result


@pytest.mark.parametrize("command", COMMANDS)
def test_help_the_man_page_and_completion_have_the_same_flags(command):
    page = (ROOT / f"docs/man/visshim-{command}.1.scd").read_text()
    entries = " ".join(re.findall(r"^\*--.*(?=\n\t)", page, re.MULTILINE))
    if command == "env":
        page = (ROOT / "docs/man/visshim-run.1.scd").read_text()
        entries += " ".join(re.findall(r"^\*--.*(?<! only\))(?=\n\t)", page, re.MULTILINE))
    flags = set(re.findall(r"^  (--[a-z-]+)", visshim(command, "--help").stdout, re.MULTILINE))
    assert {*re.findall(r"--[a-z-]+", entries), "--help", "--version"} == flags
    assert complete(f"visshim {command} --") == flags


def test_the_shims_man_page_has_every_setting():
    source = (ROOT / "src/core/plan/settings.c").read_text()
    settings = set(re.findall(r'"(VISSHIM_[A-Z_]+)"', source))
    page = (ROOT / "docs/man/libvisshim.7.scd").read_text().replace("\\", "")
    assert set(re.findall(r"^\*(VISSHIM_\w+)\*$", page, re.MULTILINE)) == settings


@pytest.mark.skipif(not shutil.which("mandoc"), reason="mandoc is not installed")
def test_mandoc_finds_no_error_in_the_man_pages():
    result = run(["mandoc", "-Tlint", "-Werror", *(BUILD / "docs/man" / page for page in PAGES)])
    assert (result.status, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("visshim doctor --vendor as", {"ascend"}),
        ("visshim doctor --vendor=as", {"ascend"}),
        ("visshim doctor --assume nv", {"nvidia:"}),
        ("visshim doctor --explain ", set(CODES)),
        ("visshim run --visible 4,6 --mode s", {"strict"}),
        ("visshim run --visible=4 --ray", {"--ray"}),
        ("visshim run --visible 4,6 -- printen", {"printenv"}),
        ("visshim run -- ls --ra", set()),
        ("visshim env --format j", {"json"}),
        ("visshim run --device ", {"auto", "rank", "follow", "off"}),
        ("visshim run --expect ", set()),
    ],
)
def test_completion_offers_values(line, offers):
    assert complete(line) == offers


@pytest.mark.parametrize("line", ["visshim ps ", "visshim doctor --pid 1"])
def test_completion_offers_processes(line):
    offers = complete(line)
    assert "1" in offers and all(map(str.isdigit, offers))


def test_every_finding_is_explained_in_the_words_of_the_docs():
    markdown = (ROOT / "docs/findings.md").read_text()
    page = (BUILD / "docs/man/visshim-findings.7").read_text()
    sections = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", markdown, re.MULTILINE | re.DOTALL))
    assert sorted(sections) == sorted(CODES)
    for code, text in sections.items():
        result = visshim("doctor", "--explain", code.upper())
        words = re.sub(r"`|\[|\]\([^)]*\)|\]", "", text).split()
        assert result.status == 0
        assert re.sub(r"\[|\]", "", result.stdout).split() == [code, *words]
        assert max(map(len, result.stdout.splitlines())) <= 80
        assert f".SS {code}\n" in page.replace("\\-", "-")


@pytest.mark.parametrize("arguments", [["--version"], ["doctor", "--version"]])
def test_version_is_that_of_the_build(arguments):
    version = re.search(r" version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert visshim(*arguments).stdout == f"visshim {version}\n"


@pytest.mark.parametrize(
    ("line", "status", "advice"),
    [
        ("", 2, "a command is missing"),
        ("docter", 2, "did you mean doctor?"),
        ("insp", 2, "did you mean inspect?"),
        ("--verison", 2, "did you mean --version?"),
        ("frobnicate", 2, "see visshim --help"),
        ("doctor --jsno", 2, "did you mean --json?"),
        ("doctor -json", 2, "did you mean --json?"),
        ("doctor --env_file=x", 2, "did you mean --env-file?"),
        ("doctor --vendor nvidai", 2, "did you mean nvidia?"),
        ("list --vendor asend", 2, "did you mean ascend?"),
        ("doctor --assume amdd:8", 2, "did you mean amd?"),
        ("doctor --vendor acme-chips", 2, "use one of "),
        ("doctor --explain mask-speling", 2, "did you mean mask-spelling?"),
        ("doctor --vendor", 2, "--vendor needs a value"),
        ("doctor --vendor --json", 2, "--vendor needs a value"),
        ("doctor --json=yes", 2, "--json takes no value"),
        ("doctor --assume amd", 2, "as in amd:8"),
        ("doctor --assume amd:99999", 2, "0 to 1024"),
        ("doctor --assume amd:8 --vendor amd", 2, "not both"),
        ("doctor --pid 1 --env-file x", 2, "not both"),
        ("doctor --pid me", 2, "takes a process number"),
        ("doctor --timeout nan", 2, "takes seconds"),
        ("list --timeout 0", 2, "takes seconds"),
        ("doctor job.sh now", 2, 'unexpected argument "now"'),
        ("platform --vendor nvidai", 2, "nvidia"),
        ("platform --all --vendor=amd", 2, "exclude"),
        ("ps two", 2, "two"),
        ("ps 0", 2, "0"),
        ("ps ''", 2, '""'),
        (f"ps {2**31 - 1}", 2, str(2**31 - 1)),
        ("ps --devices 1", 2, "--devices"),
        ("ps --vendor=amd", 2, "--devices"),
        ("ps --devices --vendor=x", 2, '"x"'),
        ("inspect", 2, "FILE is missing"),
        ("inspect one two", 2, 'unexpected argument "two"'),
        ("doctor --\x1b[2J", 2, "--\\x1b[2J"),
        ("run --visibel 0 true", 125, "did you mean --visible?"),
        ("run", 125, "COMMAND is missing"),
        ("run --", 125, "COMMAND is missing"),
        ("run --visible -- true", 125, "--visible needs a value"),
        ("run --mode lax true", 125, '--mode "lax"'),
        ("run --mode '' true", 125, '--mode ""'),
        ("run --device -1 true", 125, '--device "-1"'),
        ("run --vendor '' true", 125, "--vendor needs a name"),
        ("run --refusal abort true", 125, "fail or exit"),
        ("run --expect -1 true", 125, "--expect takes a number"),
        ("run --wait soon true", 125, "--wait takes seconds"),
        (f"run --wait {'9' * 30} true", 125, "--wait takes seconds"),
        ("env --fromat sh", 125, "did you mean --format?"),
        ("env --format jsno", 125, "did you mean json?"),
        ("env --format yaml", 125, "sh, env-file, json or slurm"),
        ("env true", 125, "unexpected argument"),
    ],
)
def test_bad_usage_gets_one_line_of_advice(line, status, advice):
    result = visshim(*shlex.split(line))
    assert_stopped(result, status, advice)
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--help", 2),
        ("doctor --assume amd:8", 2),
        ("doctor --assume amd:1024 --json", 2),
        ("inspect /bin/sh", 2),
        ("env", 125),
    ],
)
def test_a_full_disk_is_an_error(line, status):
    result = run(["sh", "-c", f'"$0" {line} >/dev/full', VISSHIM])
    assert result.status == status
    assert "cannot write to standard output" in result.stderr


@pytest.mark.parametrize(("env", "bold"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_bold_headings_unless_no_color_is_set(env, bold):
    on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    result = run(["python3", "-c", on_terminal, VISSHIM, "doctor", "--assume", "amd:1"], env)
    assert "No findings." in result.stdout
    assert ("\x1b[1m" in result.stdout) == bold
