"""The container recipes of docs/recipes.md, under podman and Apptainer."""

import re
import shlex

import pytest

from e2e.launchers.engines import (
    BASE_IMAGE,
    IMAGE_VARIABLES,
    OWN_PRELOAD,
    PREFIX,
    host,
    host_with_podman,
    written,
)
from support.harness import conda_env

pytestmark = pytest.mark.slow

BUILT = "localhost/built"
# The driver stops reading at the hyphen.
MASK = "-e CUDA_VISIBLE_DEVICES=4-6"
OVERWRITES = "./app 0"
SHIM = f"{PREFIX}/lib/libvisshim.so"


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    directory = tmp_path_factory.mktemp("podman")
    with host_with_podman(directory) as machine:
        (directory / "context").mkdir()
        (directory / "context/Dockerfile").write_text(written("dockerfile") + written("health"))
        machine.do(f"cp -a visshim context; docker build --quiet --tag {BUILT} context")
        yield machine


@pytest.fixture(scope="module")
def with_cdi(podman):
    """The recipe's second line, once its first has run. /run/cdi serves as /etc/cdi does."""
    register, start = written("cdi").replace("/etc/cdi", "/run/cdi").splitlines()
    podman.do(register.removeprefix("sudo "))
    return start


def test_the_dockerfile_keeps_the_base_image_s_entrypoint_command_and_preload(podman):
    plain = podman.do(f"docker run --rm {MASK} {BASE_IMAGE}")
    assert plain.values == {"entrypoint": "1", "devices": "4"}
    built = podman.do(f"docker run --rm {MASK} {BUILT}")
    assert (built.values, built.findings) == (
        plain.values | {"devices": "4,5,6"},
        ["mask-spelling"],
    )
    preload = podman.do(f"docker run --rm --no-healthcheck {BUILT} printenv LD_PRELOAD")
    assert (preload.stdout, preload.stderr) == (f"entrypoint=1\n{OWN_PRELOAD}:{SHIM}\n", "")


def test_it_holds_for_an_ordinary_user_on_a_read_only_root(podman):
    script = f"echo user=$(id -u); touch /file 2>&1 | grep -o Read-only; ./app; {OVERWRITES}"
    options = "--read-only --user 1234 --cap-drop all -e CUDA_VISIBLE_DEVICES=4,6"
    result = podman.do(f"docker run --rm {options} {BUILT} sh -c '{script}'")
    assert result.stdout == "entrypoint=1\nuser=1234\nRead-only\ndevices=4,6\ndevices=4\n"
    assert result.findings == ["mask-relative"]


@pytest.mark.parametrize(
    ("setting", "status"),
    [("VISSHIM_MASKS=physical", 123), ("VISSHIM_MASKS=relative", 0), ("VISSHIM_EXPECT=8", 122)],
)
def test_variables_steer_an_entrypoint_that_is_fixed(podman, setting, status):
    result = podman.run(f"docker run --rm {MASK} -e {setting} {BUILT} {OVERWRITES}")
    assert (result.status, result.values.get("devices")) == (status, None if status else "4")


@pytest.mark.parametrize(("gpus", "status", "devices"), [(2, 0, "0,1"), (1, 122, None)])
def test_the_readme_s_container_starts_only_with_its_gpus(podman, gpus, status, devices):
    # The stand-in's number of devices takes the place of NVIDIA's container hook.
    script = written("readme-container").replace("--gpus 2", f"-e FAKE_DEVICES={gpus}")
    result = podman.run(script.replace("~/visshim", PREFIX))
    assert (result.status, result.values.get("devices")) == (status, devices)


def test_exec_gets_the_shim_through_visshim_run(podman):
    podman.do(f"docker run --detach --name NAME {MASK} {BUILT} sleep 600")
    assert podman.do("docker exec NAME ./app").values == {"devices": "4"}
    assert podman.do(written("exec")).values == {"devices": "4,5,6"}


@pytest.mark.parametrize(("mask", "status"), [("4,6", 0), ("4", 1)])
def test_the_health_check_fails_when_a_device_is_missing(podman, mask, status):
    started = podman.do(f"docker run --detach -e CUDA_VISIBLE_DEVICES={mask} {BUILT} sleep 600")
    assert podman.run(f"podman healthcheck run {started.stdout}").status == status


def test_one_device_flag_adds_the_shim_to_an_image_and_to_exec(podman, with_cdi):
    result = podman.do(with_cdi)
    assert (result.values["devices"], result.findings) == ("0,1,2,3", ["mask-spelling"])
    without = podman.do(re.sub(r"--device \S+", "", with_cdi))
    assert (without.values["devices"], without.stderr) == ("0", "")

    options = "--detach --name unchanged --read-only --user 1234"
    podman.do(with_cdi.replace("run", f"run {options}", 1).replace("./app", "sleep 600"))
    script = f"./app; printenv LD_PRELOAD; {PREFIX}/bin/visshim run -- ./app 4; echo $?"
    inside = podman.do(f"podman exec unchanged sh -c '{script}'")
    assert inside.stdout == f"devices=0,1,2,3\n{OWN_PRELOAD}\n123\n"


def test_an_env_file_holds_an_unchanged_image_to_the_allocation(podman):
    script = written("env-file").replace("./app", f"sh -c './app; {OVERWRITES}'")
    result = podman.do(script, {"VISSHIM_VENDOR": "nvidia"})
    assert result.stdout == "entrypoint=1\ndevices=4,6\ndevices=4\n"
    assert result.findings == ["mask-relative"]


@pytest.mark.parametrize(("mask", "status"), [("4,6", 0), ("4", 122)])
def test_the_pod_starts_only_with_its_devices(podman, mask, status):
    # The mask stands for the device plugin, which podman lacks.
    given = f'env:\n        - {{name: CUDA_VISIBLE_DEVICES, value: "{mask}"}}\n'
    pod = written("pod", BUILT).replace("env:\n", given)
    pod = pod.replace("spec:\n", "spec:\n  restartPolicy: Never\n")
    (podman.machine.directory / "pod.yaml").write_text(pod)
    podman.do("podman kube play --quiet --replace --network none pod.yaml")
    assert podman.do("podman wait server-app").stdout == f"{status}\n"
    logs = podman.do("podman logs server-app")
    assert logs.values == ({} if status else {"entrypoint": "1", "devices": mask})


@pytest.fixture(scope="module")
def apptainer(tmp_path_factory):
    """Runs a script as an ordinary user, with a folder as image.sif."""
    programs = conda_env("apptainer", "apptainer=1.4") / "bin"
    directory = tmp_path_factory.mktemp("apptainer")
    with host(directory) as machine:
        (directory / "root").rename(directory / "image.sif")
        env = {f"APPTAINERENV_{name}": value for name, value in IMAGE_VARIABLES.items()}
        del env["APPTAINERENV_LD_PRELOAD"]
        env |= {
            "PATH": f"{machine.variables['PATH']}:{programs}",
            "APPTAINER_CONFIGDIR": "/run/apptainer",
            "APPTAINER_NO_MOUNT": "home,tmp,cwd,bind-paths",
            "APPTAINER_CWD": "/",
        }

        def as_user(script, mask="4-6"):
            # --nv would bring in the host's driver.
            script = shlex.quote(script.replace("--nv ", ""))
            user = "unshare --map-user=nobody --map-group=nogroup"
            return machine.run(f"{user} sh -c {script}", env | {"CUDA_VISIBLE_DEVICES": mask})

        if (trial := as_user("apptainer exec image.sif true")).status != 0:
            pytest.skip(f"this machine cannot run Apptainer: {trial.stderr.strip()}")
        yield as_user


def test_apptainer_passes_the_mask_to_visshim_inside(apptainer):
    assert apptainer("apptainer exec image.sif ./app").values == {"devices": "4"}
    assert apptainer(written("apptainer")).values == {"devices": "4,5,6"}
    counted = apptainer(written("apptainer").replace("./app", OVERWRITES))
    assert (counted.values, counted.findings) == ({"devices": "4"}, ["mask-relative"])


def test_with_the_bind_visshim_may_stand_before_apptainer(apptainer):
    result = apptainer(written("apptainer-inside"), "4,6")
    assert (result.values, result.stderr) == ({"devices": "4,6"}, "")
    counted = apptainer(written("apptainer-inside").replace("./app", OVERWRITES), "4,6")
    assert counted.values == {"devices": "4"}
