"""The differential test can fail: its oracle sees each kind of harm, and a fault is shrunk."""

import pytest

from e2e.differential.case import CUDA, HIP, ROCR, Case, Mask, Step, export, steps_of, visshim_run
from e2e.differential.generator import generate
from e2e.differential.oracle import compare, parse, predict
from e2e.differential.running import PROGRAMS, Product, describe, run, run_plain
from e2e.differential.search import failures, harm_in, shrink
from support import harness


def summary(case):
    """The answer as words: each value, then each finding, then the status if it is not 0."""
    answer = predict(case)
    codes = sorted(code for codes in answer.findings.values() for code in codes)
    values = [value for _, value in answer.lines if value != "ok"]
    return " ".join([*values, *codes, *[str(answer.status)] * bool(answer.status)])


@pytest.mark.parametrize(
    ("program", "answer"),
    [
        ("set:1 pthread [ alloc ]", "1"),
        ("guard:1 [ pthread [ get alloc ] ]", "0 0"),
        ("guard:1 [ pthread [ alloc ] ]", "0 unbound-thread"),
        ("set:1 guard:2 [ pool:0 [ get ] ] pool:0 [ alloc ]", "1 1"),
        ("guard:1 [ alloc ] select:1 pthread [ get ]", "1 1"),
        ("set:1 set:2 pthread [ get ]", "0"),
        ("count pool:0 [ set:1 pause alloc ] pthread [ alloc ] resume:0", "4 1 1 thread-moved"),
        ("count pool:0 [ set:1 pause alloc ] pthread [ get alloc ] resume:0", "4 0 0 1"),
        ("pool:0 [ count ] set:1 pool:0 [ get ]", "4 0"),
        ("pthread [ set:1 ] alloc", "0"),
    ],
)
def test_the_oracle_knows_the_rule_for_threads(program, answer):
    assert summary(Case("cuda", 4, program=steps_of(program))) == answer


@pytest.mark.parametrize(
    ("allocation", "mask", "answer"),
    [
        ((3,), Mask((0,)), "3 mask-relative"),
        ((3,), Mask((3,)), "3"),
        ((4, 6), Mask((1, 0)), "6,4 mask-relative"),
        ((0, 5), Mask((1,)), "5 mask-relative"),
        ((1, 2), Mask((0,)), "outside-allocation 123"),
        ((4, 6), Mask((5,)), "outside-allocation 123"),
        ((4, 6), Mask((0,), "uuid"), "outside-allocation 123"),
        ((4, 6), None, "4,6 outside-allocation"),
    ],
)
def test_the_oracle_knows_the_rule_for_allocations(allocation, mask, answer):
    program = (Step("setenv" if mask else "unsetenv", CUDA, mask), Step("devices"))
    assert summary(Case("cuda", 8, (), (visshim_run(*allocation),), program)) == answer


@pytest.mark.parametrize(
    ("status", "lines", "kind"),
    [
        (0, "mask-spelling s0=ok s1_0=5 s2=4,5", None),
        (0, "s0=ok s1_0=5 s2=4,5", "no mask-spelling"),
        (0, "mask-spelling s0=ok thread-moved s1_0=5 s2=4,5", "a false thread-moved"),
        (0, "mask-spelling s0=ok s1_0=4 s2=4,5", "a thread is elsewhere"),
        (0, "mask-spelling s0=ok s1_0=4 s2=5,4", "other devices"),
        (0, "mask-spelling s0=ok s1_0=5", "other devices"),
        (0, "mask-spelling mask-spelling s0=ok s1_0=5 s2=4,5", "stray output"),
        (0, "mask-spelling s0=ok s1_0=5 s2=4,5 hello!", "stray output"),
        (123, "mask-spelling s0=ok s1_0=5 s2=4,5", "status 123 for 0"),
    ],
)
def test_any_other_output_is_a_harm(status, lines, kind):
    start = (export(CUDA, 4, 5, spelling="ranges"),)
    case = Case("cuda", 8, start, program=steps_of("set:1 pthread [ alloc ] devices"))
    words = [word if "=" in word else f"visshim[host:7] {word}: text" for word in lines.split()]
    harm = compare(case, predict(case), parse(status, "\n".join(["s=pid 7", *words, ""])))
    assert (harm and harm.kind) == kind


def test_a_repair_that_leaks_into_a_script_is_found_and_shrunk():
    leaky = Product((PROGRAMS / "libleaky-repair.so", harness.SHIM))
    start = (export(ROCR, 4, 6), export(CUDA, 4, 6))
    program = (Step("unsetenv", ROCR), *steps_of("set:1 pthread [ alloc ] devices"))
    padded = Case("hip-5.2", 8, start, (Step("sh-exec"),), program)
    case, harm = shrink(padded, harm_in(padded, leaky), leaky)

    mask = case.start[0].mask
    assert len(mask.entries) == 1
    assert [step.mask for step in case.start] == [mask, mask]
    assert (case.launchers, case.program) == ((), (Step("unsetenv", ROCR), Step("devices")))
    pasted = harness.run(["sh", "-c", describe(case, harm, leaky)])
    assert pasted.stdout == f"devices={mask.entries[0]}\ndevices=0\n"
    assert any(failures("hip-5.2", range(200), leaky))


@pytest.mark.parametrize("runtime", ["hip-5.2", "cuda", "ascend"])
def test_a_served_job_prints_what_a_new_process_does(runtime):
    for seed in range(8):
        case = generate(runtime, seed)
        if (expected := predict(case)).is_natural:
            served = run_plain(case, expected.would_crash)
            assert served.lines and served == run(case, None, expected.would_crash)


def overlaps(steps, inside=()):
    """Each step's verb, with the verb of a block that it is in."""
    for step in steps:
        yield from ((outer, step.verb) for outer in inside)
        yield from overlaps(step.body, (*inside, step.verb))


def test_seeds_give_fixed_cases_of_every_kind():
    cases = [generate("hip-5.2", seed) for seed in range(500)]
    assert cases == [generate("hip-5.2", seed) for seed in range(500)]
    assert len(set(cases)) > 490
    assert {step.argument for case in cases for step in case.start} >= {ROCR, HIP, CUDA}
    nested = {pair for case in cases for pair in overlaps(case.program)}
    assert nested >= {("guard", "pthread"), ("guard", "pool"), ("guard", "pause")}
    assert any(sum(step.verb == "run" for step in case.launchers) > 1 for case in cases)
    words = {word for case in cases for word in summary(case).split()}
    assert words >= {"thread-moved", "unbound-thread", "stray-context", "mask-relative", "123"}
