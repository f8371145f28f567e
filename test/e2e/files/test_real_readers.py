"""Generated units and Compose files, read by systemd and by Compose, against doctor's verdicts."""

import functools
import json
import random
import re
import shutil
import subprocess

import pytest

from e2e.cli.doctoring import DOCTOR, doctor, physical
from support.harness import conda_env, run

MASK = "CUDA_VISIBLE_DEVICES"
ASSUME = ("--assume", "nvidia:16")

UNIT_WORDS = [
    *("@=N", "@=N,N", '"@=N,N"', "'@=N'", '@="N,N"', '"@=N, N"', "@=N, N", "@=N\\,N", "@=N\\x2cN"),
    *("@=N\\054N", '"@=N', "@=", "A=1", "A=b\\q", '"A=b c"', "A=%%", "\\\n", "\\\n# @=N\n", "#"),
]
UNIT_LINES = [
    *["Environment=W W"] * 6,
    *("Environment=W", " Environment = W", "Environment=", "#Environment=W", "; note", "@=N"),
    *("[Service]", "[Unit]", "[Install]", "UnsetEnvironment=@", "Description=W"),
]
COMPOSE_VALUES = ["N", '"N,N"', "N,N", "'N'", "N.0", "0N", "010", "0xN", '""', "!reset null", "+N"]


def fill(draw, form):
    form = re.sub(r"\bW\b", lambda _: draw.choice(UNIT_WORDS), form)
    return re.sub("N", lambda _: str(draw.randrange(8)), form).replace("@", MASK)


@functools.cache
def devices_under(mask):
    return doctor(*ASSUME, env={MASK: mask}).devices


def systemd_masks(folder, names):
    """systemd-analyze loads units as the manager does, and prints them in its debug output."""
    argv = ["systemd-analyze", "verify", "--man=no", "--generators=no", *names]
    done = subprocess.run(
        argv, env={"SYSTEMD_LOG_LEVEL": "debug"}, cwd=folder, capture_output=True, text=True
    )
    dumps = re.split(r"-> Unit (\S+):\n", done.stdout)
    masks = {}
    for name, dump in zip(dumps[1::2], dumps[2::2], strict=True):
        values = re.findall(rf"^\s*Environment: {MASK}=(.*)$", dump, re.MULTILINE)
        is_unset = re.search(rf"^\s*UnsetEnvironment: {MASK}$", dump, re.MULTILINE)
        masks[name] = values[-1] if values and not is_unset else None
    return masks


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_a_unit_gives_the_mask_that_systemd_reads(tmp_path):
    names = [f"u{seed}.service" for seed in range(200)]
    for seed, name in enumerate(names):
        draw = random.Random(seed)
        lines = [draw.choice(["[Service]"] * 4 + [""]), *draw.choices(UNIT_LINES, k=3)]
        text = "\n".join([*lines, "", "[Service]", "ExecStart=/bin/true", ""])
        (tmp_path / name).write_text(fill(draw, text))

    masks = systemd_masks(tmp_path, [f"./{name}" for name in names])
    certain = 0
    for name in names:
        report = json.loads(run([*DOCTOR, *ASSUME, tmp_path / name]).stdout)
        if report["devices"] is not None:
            certain += 1
            assert physical(report["devices"]) == devices_under(masks[name]), (
                tmp_path / name
            ).read_text()
    assert certain > 0.8 * len(names)


def service(draw, number):
    value = draw.choice(COMPOSE_VALUES)
    forms = [
        f"environment:\n      @: {value}",
        f"environment:\n      <<: *base\n      A: {value}",
        f"environment:\n      <<: *base\n      @: {value}",
        "environment: *base",
        "environment: [A=1, @=N]",
        "environment:\n      - @=N,N",
        "environment:\n      - @=N\n      - '@=N,N' # two",
        "environment: {@: N, A: $$B}",
        "extends: s0",
        "extends: {service: s0}\n    environment: [@=N]",
    ]
    return f"  s{number}:\n    image: a\n    {draw.choice(forms[: 8 if number == 0 else None])}\n"


@pytest.mark.slow
def test_a_service_gets_the_mask_that_compose_gives_it(tmp_path):
    draw = random.Random(1)
    services = "".join(service(draw, number) for number in range(200))
    path = tmp_path / "compose.yaml"
    path.write_text(fill(draw, f'x-base: &base {{@: "N"}}\nservices:\n{services}'))

    compose = conda_env("compose", "docker-compose") / "bin/docker-compose"
    config = json.loads(run([compose, "-f", path, "config", "--format", "json"]).stdout)
    verdicts = doctor(*ASSUME, path)["environments"]
    assert len(verdicts) == len(config["services"])
    for verdict in verdicts:
        name = verdict["name"].removeprefix("service ")
        mask = config["services"][name].get("environment", {}).get(MASK)
        assert physical(verdict["devices"]) == devices_under(mask), name
