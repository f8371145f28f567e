"""The differential test can fail: its oracle sees each kind of harm, and a fault is shrunk."""

import pytest

from e2e.differential.case import CUDA, HIP, ROCR, Case, Mask, Step
from e2e.differential.generator import generate
from e2e.differential.oracle import Harm, Output, judge
from e2e.differential.running import PROGRAMS, Product, describe, run, run_plain
from e2e.differential.script import as_run
from e2e.differential.search import failures, shrink
from support import harness

ALLOC, DEVICES = Step("alloc"), Step("devices")
WORKER = Step("pthread", body=(ALLOC,))
SELECT = Step("set", 1)


def on_cuda(*steps, spelling="plain", launchers=()):
    start = (Step("setenv", CUDA, Mask((4, 5), spelling)),)
    return Case("cuda", 8, start, launchers, (*steps, DEVICES))


HEALTHY = on_cuda(ALLOC)
RANGE = on_cuda(spelling="ranges")
MAIN_SELECTS = on_cuda(SELECT, WORKER)
MAIN_VISITS = on_cuda(Step("guard", 1, body=(ALLOC,)), WORKER)
WORKER_SELECTS = on_cuda(Step("pthread", body=(SELECT,)), WORKER)
BEFORE_MAIN = on_cuda(Step("pthread", body=(SELECT,)), ALLOC)
LEAVES = on_cuda(Step("setenv", CUDA, Mask((0, 1))), launchers=(Step("run"),))


@pytest.mark.parametrize(
    ("case", "lines", "kind"),
    [
        (HEALTHY, "s0=4 s1=4,5", None),
        (HEALTHY, "s0=4 s1=4,5 mask-spelling", "a false mask-spelling"),
        (HEALTHY, "s0=4 s1=4,5 hello!", "stray output"),
        (HEALTHY, "s0=5 s1=5,4", "other devices"),
        (HEALTHY, "s0=0 s1=0,1 double-mask", "other devices"),
        (HEALTHY, "s0=0 s1=4,5", "memory on a hidden device"),
        (HEALTHY, "s0=5 s1=4,5", "a thread is elsewhere"),
        (RANGE, "s0=4,5 mask-spelling", None),
        (RANGE, "s0=4,5", "a silent change"),
        (RANGE, "s0=4,5 late-mask", "a silent change"),
        (RANGE, "s0=4,5,6 mask-spelling", "other devices"),
        (MAIN_SELECTS, "s0=ok s1_0=5 s2=4,5", None),
        (MAIN_SELECTS, "s0=ok s1_0=4 s2=4,5", "a thread is elsewhere"),
        (MAIN_SELECTS, "s0=ok s1_0=5 s2=4,5 thread-moved", "a false thread-moved"),
        (MAIN_VISITS, "s0_0=5 s1_0=4 s2=4,5", None),
        (MAIN_VISITS, "s0_0=5 s1_0=5 s2=4,5 thread-moved", "a thread is elsewhere"),
        (MAIN_VISITS, "s0_0=5 s1_0=4 s2=4,5 unbound-thread", "a false unbound-thread"),
        (WORKER_SELECTS, "s0_0=ok s1_0=5 s2=4,5 thread-moved", None),
        (WORKER_SELECTS, "s0_0=ok s1_0=5 s2=4,5", "a thread is moved in silence"),
        (BEFORE_MAIN, "s0_0=ok s1=5 s2=4,5 thread-moved", "a thread is elsewhere"),
        (LEAVES, "s1=error_101 outside-allocation", None),
        (LEAVES, "s1=error_101", "a silent change"),
        (LEAVES, "s1=0,1 outside-allocation", "other devices"),
    ],
)
def test_the_oracle_judges_a_made_up_output(case, lines, kind):
    text = "s=pid 7\n"
    for word in lines.split():
        line = word.replace("error_", "error ") if "=" in word else f"visshim[host:7] {word}: text"
        text += f"{line}\n"
    try:
        judge(case, run_plain(case), Output(0, text))
    except Harm as harm:
        assert harm.kind == kind
    else:
        assert kind is None


def test_a_repair_that_leaks_into_a_script_is_found_and_shrunk():
    leaky = Product((PROGRAMS / "libleaky-repair.so", harness.SHIM))
    found = (
        (case, harm)
        for _, case, harm in failures("hip-5.2", range(200), leaky)
        if harm.kind == "other devices" and Step("unsetenv", ROCR) in case.program
    )
    case, harm = shrink(*next(found), leaky)

    mask = case.start[0].mask
    assert len(mask.entries) == 1
    assert [step.mask for step in case.start] == [mask, mask]
    assert (case.launchers, case.program) == ((), (Step("unsetenv", ROCR), DEVICES))
    pasted = harness.run(["sh", "-c", describe(case, harm, leaky)])
    assert pasted.stdout == f"devices={mask.entries[0]}\ndevices=0\n"


@pytest.mark.parametrize("runtime", ["hip-5.2", "cuda", "ascend"])
def test_a_served_job_prints_what_a_new_process_does(runtime):
    def reports(output):
        return {key: value for key, value in output.values.items() if "pid" not in value}

    for seed in range(8):
        case = as_run(generate(runtime, seed))
        assert reports(run_plain(case)) == reports(run(case, None)) != {}


def test_a_seed_always_gives_one_case_and_seeds_differ():
    cases = [generate("hip-5.2", seed) for seed in range(300)]
    assert cases == [generate("hip-5.2", seed) for seed in range(300)]
    assert len(set(cases)) > 290
    assert {step.argument for case in cases for step in case.start} >= {ROCR, HIP, CUDA}
