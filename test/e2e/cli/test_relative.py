"""visshim run --relative: a mask that is set later counts within the allocation."""

import shlex

import pytest

from e2e.api import evaluate
from e2e.cli.doctoring import variables
from e2e.launchers.jobs import (
    ALIASES,
    PRINT_ENVIRONMENT,
    job_for,
    masks_of,
    on_enflame,
    seen,
    variables_of,
    visshim_run,
)
from fakes.standins import STANDINS
from support.harness import HIP_JOB, run
from support.level_zero import ZE_JOB, LevelZero

RELATIVE = visshim_run("--visible", "4-7", "--relative")
TOPS = STANDINS["enflame"]


def assignments(text):
    return [f"{name}={value}" for name, value in variables(text).items()]


@pytest.mark.parametrize(
    ("vendor", "name"), [(vendor, name) for vendor, names in ALIASES.items() for name in names]
)
def test_a_program_that_writes_small_numbers_gets_those_of_its_allocation(vendor, name):
    job = job_for(vendor)
    result = job.run([*RELATIVE, *job.command({name: "1,2"})])
    assert seen(result) == (2, 5)
    assert set(result.findings) <= {"alias-obeyed"}


@pytest.mark.parametrize(
    ("given", "later", "devices"),
    [
        ("HIP=4,5,6,7", "HIP=4,5,6,7", "4,5,6,7"),
        ("HIP=7,5", "HIP=0", "7"),
        ("HIP=4,5,6,7", "CUDA=1", "5"),
        ("HIP=4,5,6,7", "ROCR=3,1", "7,5"),
        ("HIP=4,5,6,7", "ROCR=2,3 & HIP=1", "7"),
        ("ROCR=4,5,6,7", "HIP=1", "5"),
        ("ROCR=4,5,6,7", "ROCR=1", "5"),
        ("ROCR=4,5,6,7 & CUDA=4,5,6,7", "CUDA=2", "6"),
        ("ROCR=4,5,6,7 & HIP=2,3", "HIP=0", "6"),
        ("ROCR=GPU-1515151515151515", "ROCR=0", "5"),
    ],
)
def test_each_of_amd_s_variables_counts_within_the_allocation(hip, given, later, devices):
    argv = [*visshim_run("--relative"), "env", *assignments(later), HIP_JOB, "devices"]
    result = hip.run(argv, variables(given))
    assert (result.values, result.stderr) == ({"devices": devices}, "")


@pytest.mark.parametrize("mask", ["1", "1.1"])
def test_on_intel_the_entries_count_cards(mask):
    machine = LevelZero(tiled=True)
    launch = visshim_run("--vendor=intel", "--visible=2,3", "--relative")
    result = machine.run([*launch, "env", f"ZE_AFFINITY_MASK={mask}", ZE_JOB])
    assert result == machine.job({"ZE_AFFINITY_MASK": f"3{mask[1:]}"})


def test_every_descendant_reads_the_mask_alike_and_nobody_rewrites_it():
    def below(*command):
        nested = ["env", f"{TOPS.variable}=1,0", "sh", "-c", '"$@"', "-", *visshim_run(), "env"]
        return run([*RELATIVE, *nested, *command], on_enflame())

    assert below(*TOPS.command("devices")).values == {"devices": "5,4"}
    assert masks_of(variables_of(below(*PRINT_ENVIRONMENT))) == {TOPS.variable: "1,0"}


def job_after(script, launch=RELATIVE):
    job = shlex.join(map(str, TOPS.command("devices count")))
    return run([*launch, "sh", "-c", f"{script}\n{job}"], on_enflame())


@pytest.mark.parametrize(("mask", "meant"), [("5,6", "5,6"), ("0,1,2,3,4", "4,5,6,7")])
def test_an_entry_past_the_size_is_refused_with_a_fix_that_works(mask, meant):
    refused = job_after(f"export {TOPS.variable}={mask}")
    assert (refused.status, refused.findings) == (123, ["outside-allocation"])
    line = refused.finding("outside-allocation")
    fixed = job_after(line[line.index("export ") :])
    assert (fixed.values["devices"], fixed.stderr) == (meant, "")


@pytest.mark.parametrize(("mask", "is_named"), [("0,1", True), ("0,1,2,3,4", False)])
def test_a_refusal_names_the_flag_where_that_would_help(mask, is_named):
    result = job_after(f"export {TOPS.variable}={mask}", visshim_run("--visible", "1-4"))
    assert ("--relative" in result.finding("outside-allocation")) == is_named


def test_a_misspelt_mask_is_repaired_and_then_counted():
    result = job_after(f"export {TOPS.variable}=0-1")
    assert (result.values["devices"], result.findings) == ("4,5", ["mask-spelling"])


def test_without_an_allocation_masks_are_physical():
    result = job_after(f"export {TOPS.variable}=1", visshim_run("--relative"))
    assert (result.values["devices"], result.stderr) == ("1", "")


@pytest.mark.parametrize(("listed", "devices"), [("3", "7"), ("4-7", "4,5,6,7"), ("4", None)])
def test_a_nested_list_counts_within_the_allocation_too(listed, devices):
    result = job_after("", [*RELATIVE, *visshim_run("--visible", listed)])
    assert (result.status, result.values.get("devices")) == (0 if devices else 123, devices)
    assert devices or "--visible 0" in result.finding("outside-allocation")


def test_the_api_gives_a_child_a_mask_that_it_reads_as_meant():
    launch = [*RELATIVE, "env", f"{TOPS.variable}=2,3", *PRINT_ENVIRONMENT]
    env = variables_of(run(launch, on_enflame())) | {"LD_PRELOAD": None}
    assert evaluate("child_variables(platform(), 1)", env, shim=True) == {TOPS.variable: "3"}
