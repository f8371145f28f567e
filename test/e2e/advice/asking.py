"""Asks doctor many questions from one real shell."""

import json
import shlex

from support.harness import VISSHIM, run


def prelude(env, fixes=()):
    lines = [f"export {name}={shlex.quote(value)}" for name, value in env.items()]
    return "".join(f"{line}\n" for line in [*lines, *fixes])


def ask_all(questions):
    """The report for each pair of a script and the arguments of doctor."""
    doctor = shlex.quote(str(VISSHIM))
    script = "".join(
        f"(set -e\n{before}exec {doctor} doctor --json {arguments} </dev/null); echo '<end>'\n"
        for before, arguments in questions
    )
    result = run(["sh"], stdin=script, timeout=600)
    return [json.loads(text) for text in result.stdout.split("<end>\n")[:-1]]
