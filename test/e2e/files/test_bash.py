"""Generated scripts, run by bash with a recorder for each program, against doctor's verdicts.

For a longer run:  cd test && python3 -m e2e.files.test_bash 10000
"""

import collections
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from e2e.launchers.recipes import write_program
from support.harness import VISSHIM, environment

MASK = "CUDA_VISIBLE_DEVICES"
DEVICES = 200

# Written from the manuals. Scripts call them by path, so that no real one can be run.
STAND_INS = {
    "record": f'echo "${{0##*/}} ${{{MASK}-unset}}" >&9',
    "sudo": 'if [ "$1" = -E ]; then shift; exec env "$@"; fi; exec env -i "$@"',
    "ssh": 'shift; exec env -i bash -c "$*"',
    "srun": 'shift 2; exec "$@"',
    "docker": """shift 3; set=
        while [ "$1" = -e ]; do
            case $2 in *=*) set="$set $2";; *) set="$set $(env | grep "^$2=")";; esac; shift 2
        done; shift; exec env -i $set "$@" """,
    "apptainer": """shift; clean=; [ "$1" = --cleanenv ] && clean=-i && shift; shift
        exec env $clean $(env | sed -n 's/^APPTAINERENV_//p') "$@" """,
}

# @ is the mask, V a value, R a program behind some wrappers, C a condition and S a statement.
SIMPLE = [
    *["export @=V", "R", "R", "@=V R"] * 4,
    *("@=V", "G=V", "export G=V", "export @", "unset @", "unset G", "export -n @"),
    *("declare -x @=V", "declare @=V", "set -a", "set +a", "A=1 \\\n @=V R", "R @=V"),
    *("@=V cd .", "@=V G=V R", "G=V @=$G R", "export A=1 @=V", "@+=,199", "R >/dev/null 2>&1"),
    *("echo 'export @=V' >/dev/null", ": # export @=V\n:", "export APPTAINERENV_@=V"),
    *("read -r @ <<<V", "eval export @=V", ". ./other", ": ${G:=V}", "((G = 198))", "X=$(R)"),
    *("W='env -i'; $W R", "@=V X=$(R) R", "{ : <<E\nexport @=V\nE\n}", "N=@; export $N=V"),
]
COMPOUND = [
    *("S; S", "S && S", "S || S", "C && S", "C || S", "C && S || S", "C || S && S", "( S; S )"),
    *("{ S; S; }", "{ S; } | { S; }", "{ S; } & wait", "if C; then S; fi", "C && exit"),
    *("if C; then S; elif C; then S; else S; fi", "for G in V V; do S; S; done"),
    *("for i in 1 2; do S; C && break; S; done", "case $T in 1) S;; *) S;; esac"),
    *("F() { S; S; }; S; F", "F() { local G=V; C && return; S; }; @=V F", "X=$( S; S )"),
]
WRAPPERS = [
    *[""] * 14,
    *("env ", "env @=V ", "env -i ", "env -u @ ", "env -i @=V ", "nohup ", "timeout 60 "),
    *("nice -n 1 ", "./sudo ", "./sudo -E ", "./sudo @=V ", "./ssh host ", "./srun -n 1 "),
    *("./docker run --gpus all image ", "./docker run --gpus all -e @ image ", "nohup @=V "),
    *("./docker run --gpus all -e @=V image ", "./apptainer exec a.sif "),
    "./apptainer exec --cleanenv a.sif ",
]
VALUES = [*["N"] * 6, '"N"', "'N,N'", "N\\,N", "$G", '"${G}"', "${G:-N}", "$(echo N)", "$@"]


class Generator:
    """Each program has its own name, and each value its own numbers."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.programs = self.numbers = self.functions = 0

    def value(self):
        def number(_):
            self.numbers += 1
            return str(self.numbers % 190)

        return re.sub("N", number, self.draw.choice(VALUES))

    def program(self, depth):
        wrappers = self.fill("".join(self.draw.choices(WRAPPERS, k=self.draw.choice([1, 1, 2]))), 0)
        if depth and self.draw.random() < 0.08 and "ssh" not in wrappers:
            inner = self.fill("S; S", 0).replace("'", "'\\''")
            return f"{wrappers}bash -c '{inner}'"
        self.programs += 1
        return f"{wrappers}./p{self.programs}"

    def statement(self, depth):
        is_compound = depth and self.draw.random() < 0.25
        return self.fill(self.draw.choice(COMPOUND if is_compound else SIMPLE), depth)

    def fill(self, form, depth):
        self.functions += 1
        function = f"f{self.functions}"
        parts = {
            "V": self.value,
            "R": lambda: self.program(depth),
            "S": lambda: self.statement(max(depth - 1, 0)),
            "C": lambda: self.draw.choice(["true", "false", '[ -n "$T" ]', '[[ -z "$T" ]]']),
            "F": lambda: function,
        }
        return re.sub(r"\b[VRSCF]\b", lambda match: parts[match[0]](), form)

    def script(self):
        lines = [self.statement(2) for _ in range(self.draw.randint(1, 6))]
        return "\n".join(["#!/bin/bash", *lines, ""]).replace("@", MASK)


def prepare(folder):
    for name, text in STAND_INS.items():
        write_program(folder / name, f"#!/bin/sh\n{text}\n")
    for number in range(1, 200):
        (folder / f"p{number}").symlink_to("record")
    (folder / "other").write_text(f"export {MASK}=197\n")


def masks_under_bash(folder, seed):
    options = {"cwd": folder, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    env = {"PATH": "/usr/bin:/bin", "T": "1" * (seed % 2)}
    done = subprocess.run(["bash", "-c", ". ./job.sh 9>&1 >&2"], env=env, check=False, **options)
    return [tuple(line.split(" ")) for line in done.stdout.splitlines()]


def devices_of(mask):
    """As CUDA reads it, and with the shim's repairs: no empty entry, and no device twice."""
    if mask == "unset":
        return list(range(DEVICES))
    return list(dict.fromkeys(int(entry) for entry in mask.split(",") if entry))


def compare(folder, seed, tally):
    """Returns what is wrong with doctor's answer for one script."""
    script = Generator(seed).script()
    (folder / "job.sh").write_text(script)
    runs = masks_under_bash(folder, seed)
    doctor = [VISSHIM, "doctor", "--json", "--assume", f"nvidia:{DEVICES}", folder / "job.sh"]
    report = json.loads(subprocess.run(doctor, env=environment(), capture_output=True).stdout)

    verdicts = collections.defaultdict(list)
    for each in report.get("environments", [report]):
        devices = each["devices"] and [device["physical"] for device in each["devices"]]
        for command in each.get("commands", []):
            verdicts[command["name"]].append(devices)
    is_open = "unread" in report or '"unknown": [' in json.dumps(report)

    wrong = []
    for program, mask in runs:
        is_certain = verdicts[program] and None not in verdicts[program]
        tally["certain" if is_certain else "not fully checked"] += 1
        if devices_of(mask) not in verdicts[program] and (is_certain or not is_open):
            wrong.append(f"false all-clear: {program} gets {mask}, not {verdicts[program]}"[:99])
    for finding in report["findings"]:
        tally[finding["code"]] += 1
        blamed = re.match(f'no program gets {MASK}="([\\d,]+)"', finding["message"])
        # A value that is copied from a variable is not the only one with its numbers.
        is_literal = f"{MASK}=$" not in script.replace('"', "")
        if blamed and is_literal and blamed[1] in (mask for _, mask in runs):
            wrong.append(f"false alarm: {finding['message']}")
    return [f"seed {seed}: {problem}\n{script}" for problem in wrong[:1]]


def check(folder, seeds):
    prepare(folder)
    tally = collections.Counter()
    return [problem for seed in seeds for problem in compare(folder, seed, tally)], tally


def test_each_program_gets_the_mask_that_doctor_says(tmp_path):
    problems, tally = check(tmp_path, range(120))
    assert not problems, "\n".join(problems)
    # To say "Not fully checked" of everything would pass the comparison.
    assert tally["certain"] > 2 * tally["not fully checked"]
    assert all(tally[code] for code in ("mask-unused", "mask-lost", "mask-overridden"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found, counts = check(Path(scratch), range(*map(int, sys.argv[1:])))
    print(*found, f"{len(found)} scripts with a wrong answer", dict(counts), sep="\n")
    sys.exit(bool(found))
