"""Real Ray starts actors that call real HIP."""

import shutil
from pathlib import Path

import pytest

from e2e.clients import SCRIPTS
from e2e.launchers.ray_machine import ray_machine, ray_python
from e2e.launchers.recipes import furnish, recipe, reports, without_visshim, write_program

pytestmark = pytest.mark.slow


@pytest.fixture
def ray(tmp_path):
    """Runs a script in which actors.py is ray_actors.py. One release of HIP will do."""
    with ray_machine(tmp_path) as (machine, variables):
        variables |= furnish(tmp_path) | {"PYTHONPATH": SCRIPTS}
        write_program(tmp_path / "bin/python", f'#!/bin/sh\nexec {ray_python()} "$@"\n')
        shutil.copy(Path(__file__).with_name("ray_actors.py"), tmp_path / "actors.py")

        def start(script, *masks):
            """What the actors report, and the findings of all of Ray's processes."""
            log = tmp_path / "findings"
            log.write_text("")
            script = " ".join([script.strip(), *masks])
            result = machine.shell(script, variables | {"VISSHIM_LOG_FILE": log}, timeout=120)
            return reports(result.stdout), log.read_text()

        yield start


OWN = ["devices=4 main=4 worker=4", "devices=6 main=6 worker=6"]
WHOLE = ["devices=4,6 main=6 worker=6"] * 2


def test_without_visshim_actors_stray(ray, tmp_path):
    lines, _ = ray(without_visshim(recipe("ray", tmp_path)), "4,6", "0,1")
    strays = ["devices=4,6 main=6 worker=4", "devices=0,1 main=1 worker=0"]
    assert lines == sorted(OWN + strays * 2)


def test_actors_get_the_right_devices_and_may_widen_their_masks_with_no_finding(ray, tmp_path):
    assert ray(recipe("ray", tmp_path), "4,6") == (sorted(OWN + WHOLE), "")


def test_under_visible_too_actors_get_their_own_and_those_that_count_from_0_stay_inside(ray):
    lines, findings = ray("visshim run --visible 4,6 -- python actors.py", "0,1", "-1")
    assert lines == sorted(OWN + WHOLE + ["devices=none"] * 2)
    assert [line.split()[1] for line in findings.splitlines()] == ["mask-relative:"] * 2


def test_the_ray_flag_leaves_every_actor_the_whole_mask(ray, tmp_path):
    assert ray(recipe("ray-unmasked", tmp_path)) == (WHOLE, "")
