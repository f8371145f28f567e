"""`visshim run`: the entrypoint, its flags and its exit statuses."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from e2e.launchers.jobs import (
    ALIASES,
    PRINT_ENVIRONMENT,
    job_for,
    job_on_hip,
    masks_of,
    needs_bare_machine,
    on_enflame,
    variables_of,
    visshim_run,
)
from e2e.launchers.recipes import install
from fakes.standins import STANDINS
from support.harness import HIP_JOB, SHIM, VISSHIM, assert_stopped, environment, run
from support.masks import CUDA, HIP, ROCR

TOPS = STANDINS["enflame"]
STARTED = ["echo", "started"]


def launched(*options, env=None, program=VISSHIM):
    """The environment of the command. The launch must be silent."""
    result = run([program, "run", *options, "--", *PRINT_ENVIRONMENT], env)
    assert result.stderr == ""
    return variables_of(result)


def test_the_command_has_the_pid_streams_arguments_and_status():
    inner = 'echo "inner=$$"; cat; printf "[%s]" "$@" >&2; exit 42'
    outer = ["sh", "-c", 'echo "outer=$$"; exec "$@"', "sh"]
    command = [*outer, *visshim_run(), "sh", "-c", inner, "sh", "--visible", "", "a b", "--"]
    result = run(command, stdin="input=typed\n")
    assert result.values["inner"] == result.values["outer"]
    assert result.values["input"] == "typed"
    assert (result.status, result.stderr) == (42, "[--visible][][a b][--]")


def test_a_death_by_signal_is_the_command_s_own():
    assert run([*visshim_run(), "sh", "-c", "kill -TERM $$"]).status == -signal.SIGTERM


@pytest.mark.parametrize("options", [[], ["--expect", "8"]])
def test_signal_settings_and_descriptors_pass_unchanged(options):
    def state(launch):
        prefix = ["env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1", *launch]
        signals = run([*prefix, "grep", "-E", "^S.*(Ign|Blk|Pnd)", "/proc/self/status"], tops)
        return signals, run([*prefix, "ls", "/proc/self/fd"], tops)

    tops = on_enflame()
    assert state(visshim_run(*options)) == state([])


def test_with_no_mask_it_adds_the_shim_and_nothing_else():
    assert launched() == variables_of(run(PRINT_ENVIRONMENT)) | {"LD_PRELOAD": str(SHIM)}


def test_the_command_s_flags_are_its_own_even_without_the_dashes():
    assert run([VISSHIM, "run", "echo", "--expect", "3"]).stdout == "--expect 3\n"


@pytest.mark.parametrize("options", [[], ["--visible", "4,6"]])
def test_only_expect_and_wait_load_a_runtime(options):
    env = on_enflame() | {"LD_DEBUG": "files", TOPS.variable: "4,6"}
    assert TOPS.soname not in run([*visshim_run(*options), "true"], env).stderr
    crashing = on_enflame(fault="crash")
    assert run([*visshim_run(*options), *STARTED], crashing).stdout == "started\n"


@pytest.mark.parametrize(
    ("inherited", "kept"),
    [
        ("libm.so.6", "libm.so.6:"),
        ("libm.so.6 libdl.so.2:", "libm.so.6:libdl.so.2:"),
        (" ", ""),
        (f"libm.so.6:{SHIM.parent}/../shim/{SHIM.name}", "libm.so.6:"),
    ],
)
def test_the_shim_is_added_once_after_what_is_preloaded(inherited, kept):
    preload = launched(env={"LD_PRELOAD": inherited})["LD_PRELOAD"]
    assert preload.endswith(f"{kept}{SHIM}")
    assert preload.count(SHIM.name) == 1


@pytest.mark.parametrize("vendor", ALIASES)
@pytest.mark.parametrize("detected", [False, pytest.param(True, marks=needs_bare_machine)])
def test_visible_writes_the_vendor_s_aliases_alike(vendor, detected):
    command = [*visshim_run("--visible", "4,6"), *PRINT_ENVIRONMENT]
    result = job_for(vendor).run(command, {"VISSHIM_VENDOR": None} if detected else {})
    assert masks_of(variables_of(result)) == dict.fromkeys(
        [HIP] if vendor == "amd" else ALIASES[vendor], "4,6"
    )
    assert result.stderr == ""


def test_an_alias_that_overrules_the_usual_variable_is_written_if_it_is_set():
    env = {"CN_VISIBLE_DEVICES": "4,5,6"}
    assert masks_of(launched("--vendor", "cambricon", "--visible", "4,6", env=env)) == {
        "CN_VISIBLE_DEVICES": "4,6",
        "MLU_VISIBLE_DEVICES": "4,6",
    }


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("6,4", "6,4"),
        ("[4, 6]\r", "4,6"),
        ("0-1,4", "0,1,4"),
        ("4,-1,6", "4"),
        *((typed, "NoDevFiles") for typed in ["", "-1", "none", "void", "NoDevFiles"]),
        ("ALL", None),
        ("GPU-1414,MIG-abc", "GPU-1414,MIG-abc"),
    ],
)
def test_visible_writes_a_plain_list_however_it_was_spelt(typed, written):
    assert launched("--vendor", " NVIDIA", "--visible", typed).get(CUDA) == written


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (["--vendor=Enflame", "--device=1", "--mode=strict"], ["enflame", "1", "strict"]),
        (["--vendor=acme corp;", "--device= 1", '--mode="warn"'], ["acmecorp", "1", "warn"]),
    ],
)
def test_the_flags_become_settings_without_blanks_or_quotes(flags, settings):
    variables = variables_of(run([*visshim_run(*flags), *PRINT_ENVIRONMENT]))
    assert [variables[f"VISSHIM_{name}"] for name in ("VENDOR", "DEVICE", "MODE")] == settings


@pytest.mark.parametrize("mode", ["enforce", "warn", "off"])
@pytest.mark.parametrize(
    ("typed", "code", "text"),
    [
        ("4,two,6", "mask-invalid", '"two"'),
        ("4,,6", "mask-invalid", '"4,,6"'),
        ("3-1", "mask-invalid", '"3-1"'),
        ("4,\033[2J", "mask-invalid", "\\x1b"),
        ("0-1024", "mask-invalid", "1024 entries"),
        pytest.param("1," * 40_000, "mask-invalid", "65536 bytes", id="long"),
        ("6,4", "mask-order", "--visible 4,6"),
    ],
)
def test_an_invalid_list_stops_the_launch_in_every_mode(mode, typed, code, text):
    launch = visshim_run("--vendor", "ascend", "--mode", mode, "--visible", typed)
    result = run([*launch, *STARTED], {"VISSHIM_LOG": "quiet"})
    assert_stopped(result, 123, text)
    assert result.findings == [code]
    assert len(result.stderr) < 1000


@pytest.mark.parametrize(
    ("inherited", "options", "masks", "devices"),
    [
        ({}, "--visible 6,4", {HIP: "6,4"}, "6,4"),
        ({ROCR: "2,3", CUDA: "2,3"}, "--visible 3", {ROCR: "3", HIP: "0"}, "3"),
        ({ROCR: "0-3"}, "--visible 1,0", {ROCR: "1,0", HIP: "0,1"}, "1,0"),
        ({ROCR: "2,3"}, "--visible none", {ROCR: "2,3", HIP: "NoDevFiles"}, "error 100"),
        ({ROCR: "2,3", HIP: "1"}, "--visible all", {ROCR: "2,3"}, "2,3"),
    ],
)
def test_amd_is_never_masked_twice_even_for_a_program_without_the_shim(
    hip, inherited, options, masks, devices
):
    result = job_on_hip(hip).run([*visshim_run(*options.split()), *PRINT_ENVIRONMENT], inherited)
    assert masks_of(variables_of(result)) == masks
    assert hip.job("devices", masks).values == {"devices": devices}


@pytest.mark.parametrize(
    ("mode", "mask"), [("enforce", "0,1,2,3"), ("warn", "0-3"), ("off", "0-3")]
)
def test_an_inherited_mask_is_repaired_as_the_mode_says(mode, mask):
    assert launched("--mode", mode, env={TOPS.variable: "0-3"})[TOPS.variable] == mask


@pytest.mark.parametrize("vendor", ["enflame", pytest.param(None, marks=needs_bare_machine)])
def test_strict_stops_the_launch_on_a_faulty_inherited_mask(vendor):
    env = on_enflame() | {TOPS.variable: "0-3", "VISSHIM_VENDOR": vendor}
    assert_stopped(run([*visshim_run("--mode", "strict"), *STARTED], env), 123, "mask-spelling")


def test_a_repair_is_named_once_and_not_after_visible_has_replaced_the_mask():
    env = on_enflame() | {TOPS.variable: "4-5"}
    job = [*visshim_run(), *TOPS.command("count")]
    assert run(job, env).findings == ["mask-spelling"]
    assert run([*visshim_run(), *visshim_run("--visible", "4,5"), *job], env).findings == []


@pytest.mark.parametrize(
    ("options", "env"),
    [
        ("", {}),
        ("", {HIP: "0-3"}),
        ("", {ROCR: "2,3", CUDA: "2,3"}),
        ("--visible 4,6 --device rank --mode strict --expect 2", {}),
        ("--visible 3 --ray", {ROCR: "2,3", CUDA: "2,3", "SLURM_JOB_ID": "7"}),
        ("--visible none", {}),
        ("--vendor ascend", {"NPU_VISIBLE_DEVICES": "4;6"}),
    ],
)
def test_a_nested_run_changes_nothing_more(hip, options, env):
    def inside(*launches):
        result = job_on_hip(hip).run(
            [*(word for words in launches for word in words), *PRINT_ENVIRONMENT], env
        )
        return variables_of(result), result.stderr

    launch = visshim_run(*options.split())
    assert inside(launch) == inside(launch, launch) == inside(launch, visshim_run())


@needs_bare_machine
def test_vendor_is_needed_only_where_detection_cannot_tell():
    env = {"LD_LIBRARY_PATH": f"{TOPS.library.parent}:{STANDINS['sunrise'].library.parent}"}
    result = run([*visshim_run("--visible", "4"), *STARTED], env)
    assert_stopped(result, 125, "enflame or sunrise", "--vendor")
    assert launched("--visible", "4", "--vendor", "enflame", env=env)[TOPS.variable] == "4"
    assert launched(env=env | {CUDA: "4"})[CUDA] == "4"


def test_a_command_that_cannot_start_gives_a_shell_s_statuses(tmp_path):
    (tmp_path / "data").touch()
    assert_stopped(run([*visshim_run(), "no-such\ncommand"]), 127, '"no-such\\ncommand"')
    assert_stopped(run([*visshim_run(), tmp_path / "data"]), 126, "Permission denied")
    assert_stopped(run([*visshim_run(), tmp_path]), 126, "Permission denied")


@pytest.mark.parametrize("directory", ["lib", "bin"])
def test_an_unpacked_copy_finds_its_own_shim_even_through_a_link(tmp_path, directory):
    program, shim = install(tmp_path / "unpacked", library=f"{directory}/libvisshim.so")
    (tmp_path / "link").symlink_to(program)
    assert launched(program=tmp_path / "link")["LD_PRELOAD"] == str(shim)


def test_an_installation_finds_its_shim_wherever_it_is_moved(tmp_path):
    listing = subprocess.check_output(["meson", "introspect", "--installed", VISSHIM.parents[2]])
    installed = {source: path.lstrip("/") for source, path in json.loads(listing).items()}
    program, shim = install(tmp_path, installed[str(VISSHIM)], installed[str(SHIM)])
    assert launched(program=program)["LD_PRELOAD"] == str(shim)


def for_another_machine(contents):
    """The same ELF file, marked as being for s390."""
    return contents[:18] + (22).to_bytes(2, "little") + contents[20:]


@pytest.mark.parametrize(
    ("damage", "text"),
    [
        (lambda shim: shim.unlink(), "it is not in"),
        (lambda shim: shim.write_text(""), "it is empty"),
        (lambda shim: shim.write_text("not a library"), "not an ELF file"),
        (lambda shim: os.truncate(shim, 5000), "cut short"),
        (lambda shim: shim.write_bytes(for_another_machine(shim.read_bytes())), "built for s390"),
        (lambda shim: shutil.copy(TOPS.library, shim), "some other library"),
    ],
)
def test_a_shim_that_cannot_be_preloaded_stops_the_launch(tmp_path, damage, text):
    program, shim = install(tmp_path)
    damage(shim)
    assert_stopped(run([program, "run", *STARTED]), 125, "cannot preload", text)


@pytest.mark.parametrize("name", ["my tools", "v1:2", "$LIB"])
def test_a_path_that_the_loader_would_misread_stops_the_launch(tmp_path, name):
    program, _ = install(tmp_path / name)
    assert_stopped(run([program, "run", *STARTED]), 125, "LD_PRELOAD cannot hold", name)


def test_a_static_command_runs_with_a_warning():
    result = run([*visshim_run(), "ldconfig", "--version"])
    assert (result.status, result.findings) == (0, ["not-hooked"])
    assert "is static" in result.stderr
    assert run([*visshim_run(), "ldconfig", "--version"], {"VISSHIM_LOG": "quiet"}).stderr == ""


@pytest.mark.parametrize(
    ("options", "switches", "status", "text"),
    [
        ("--expect 8", {}, 0, ""),
        ("--expect 2 --visible 4,6", {}, 0, ""),
        ("--expect 2 --visible 4,6", {"fault": "ignore-mask"}, 0, ""),
        ("--expect 0 --visible none", {}, 0, ""),
        ("--wait 5", {}, 0, ""),
        ("--expect 2", {}, 122, "expected 2 devices, but the enflame runtime shows 8"),
        ("--expect 1", {"devices": 0}, 122, "expected 1 device, but"),
        ("--expect 2 --visible 4,9", {}, 122, "mask-out-of-range"),
        ("--wait 0", {"devices": 0}, 122, "expected a device"),
        ("--expect 1 --vendor sunrise", {}, 122, "no sunrise runtime is installed"),
        ("--expect 8", {"fault": "broken"}, 121, "runtime-error"),
        ("--expect 0", {"fault": "broken"}, 121, "runtime-error"),
        ("--expect 8", {"fault": "crash"}, 121, "runtime-crashed"),
        ("--expect 1 --visible 4,9 --mode strict", {}, 123, "mask-out-of-range"),
        # No wait could help these.
        ("--expect 3 --visible 4,6 --wait 5", {}, 122, 'TOPS_VISIBLE_DEVICES="4,6"'),
        ("--expect 2 --wait 5", {}, 122, "shows 8"),
    ],
)
def test_expect_and_wait_tell_a_wrong_count_from_a_broken_runtime(options, switches, status, text):
    result = run([*visshim_run(*options.split()), *STARTED], on_enflame(**switches))
    if status == 0:
        assert (result.status, result.stdout, result.stderr) == (0, "started\n", "")
    else:
        assert_stopped(result, status, text)
        assert "waiting" not in result.stderr


@pytest.mark.parametrize(
    ("env", "status"), [({}, 0), ({"SIM_REFUSED": "0,1,2"}, 122), ({"SIM_DRIVER": "absent"}, 122)]
)
def test_expect_asks_real_hip(hip, env, status):
    launch = visshim_run("--vendor", "amd", "--visible", "4,6", "--expect", "2")
    result = job_on_hip(hip).run([*launch, HIP_JOB, "devices"], env)
    assert (result.status, result.values) == (status, {} if status else {"devices": "4,6"})


def test_a_wait_says_once_what_it_is_waiting_for_and_gives_up():
    result = run([*visshim_run("--wait", "0.6s"), *STARTED], on_enflame(fault="broken"))
    assert_stopped(result, 121, "waiting up to 1 s: the enflame runtime does not work")
    assert result.stderr.count("waiting") == 1


def test_a_wait_ends_when_the_driver_comes(tmp_path):
    late = tmp_path / "tops/lib"
    late.mkdir(parents=True)
    launch = visshim_run("--vendor", "enflame", "--visible", "4,6", "--expect", "2", "--wait", "50")
    with subprocess.Popen(
        [*launch, *STARTED],
        env=environment({"LD_LIBRARY_PATH": late}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as child:
        assert "expected 2 devices, but no enflame runtime is installed" in child.stderr.readline()
        TOPS.install(tmp_path / "staged").parent.rename(late)
        assert (child.stdout.read(), child.wait()) == ("started\n", 0)


@pytest.mark.slow
def test_a_hung_runtime_does_not_hang_the_wait():
    result = run([*visshim_run("--wait", "1"), *STARTED], on_enflame(fault="hang"))
    assert_stopped(result, 121, "runtime-hung")
