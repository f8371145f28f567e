"""The Python package and `visshim platform`. Here torch and vLLM are absent or stand-ins."""

import json
import textwrap

import pytest

from e2e.api import PACKAGE_PATH, evaluate, machine, on_hip, on_standin
from e2e.cli.doctoring import variables
from e2e.launchers.recipes import recipe
from fakes.standins import STANDINS
from support.harness import VISSHIM, run
from support.masks import CUDA, HIP

TOPS = STANDINS["enflame"]
NOSET = "RAY_EXPERIMENTAL_NOSET_"
ASCEND = "ASCEND_RT_VISIBLE_DEVICES"
INSECURE = "VLLM_ALLOW_INSECURE_SERIALIZATION"
ATTRIBUTES = [
    "device_name",
    "device_type",
    "dispatch_key",
    "ray_device_key",
    "device_control_env_var",
    "ray_experimental_noset",
    "communication_backend",
]
PRELUDE = """
from visshim import *
def raised(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return [type(error).__name__, str(error)]
"""


def package(code):
    """`code`, which may be indented, with the package's names in reach."""
    return f"exec({PRELUDE!r})\n{textwrap.dedent(code)}"


def on(vendor, code, env=None):
    return evaluate(package(code), {"VISSHIM_VENDOR": vendor} | (env or {}))


def with_modules(directory, modules):
    """Variables that make `modules`, a dict from path to source, importable."""
    for path, source in modules.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(source)
    return {"PYTHONPATH": f"{PACKAGE_PATH}:{directory}"}


@pytest.fixture(scope="module")
def platforms():
    code = f"""
        def read(cls):
            values = {{name: getattr(cls, name) for name in ["vendor", *{ATTRIBUTES}]}}
            return values | {{"custom_env_vars": cls.get_custom_env_vars()}}
        {{name: read(platform_class(name)) for name in [*vendors(), "unknown", "cpu"]}}
    """
    return evaluate(package(code))


@pytest.mark.parametrize(
    ("vendor", "values"),
    [
        ("nvidia", ["NVIDIA", "cuda", "CUDA", "GPU", CUDA, NOSET + CUDA, "nccl"]),
        ("amd", ["AMD", "cuda", "CUDA", "GPU", HIP, NOSET + HIP, "nccl"]),
        ("ascend", ["ASCEND", "npu", "PrivateUse1", "NPU", ASCEND, NOSET + ASCEND, "hccl"]),
        ("enflame", ["ENFLAME", "gcu", "PrivateUse1", None, TOPS.variable, None, "eccl"]),
        ("unknown", ["UNKNOWN", "cuda", "CUDA", "GPU", CUDA, NOSET + CUDA, "nccl"]),
        ("cpu", ["CPU", "cpu", "CPU", "CPU", None, None, "gloo"]),
    ],
)
def test_a_platform_has_its_vendors_attributes(platforms, vendor, values):
    assert [platforms[vendor][name] for name in ATTRIBUTES] == values


def test_the_command_prints_what_python_holds(platforms):
    def printed(*flags):
        return json.loads(run([VISSHIM, "platform", "--json", *flags], machine()).stdout)

    assert printed("--all") == list(platforms.values())[:-2]
    assert printed("--vendor", "ASCEND") == platforms["ascend"]
    assert printed() == printed("--vendor", "cpu") == platforms["cpu"]


def test_the_command_prints_a_table_for_people():
    lines = run([VISSHIM, "platform"], machine(nodes="/dev/gcuctl")).stdout.splitlines()
    assert {"device_type             gcu", "ray_device_key          -"} <= set(lines)
    assert "  RAY_CGRAPH_get_timeout=600" in lines


def test_importing_touches_neither_torch_nor_a_runtime(hip, tmp_path):
    code = """
        current_platform.get_custom_env_vars()
        [repr(current_platform), current_platform.get_visible_gpus(), runtimes_loaded()]
    """
    env = with_modules(tmp_path, {"torch.py": "raise SystemExit('imported')"}) | {HIP: "4, 6"}
    assert on_hip(hip, package(code), env) == ["AmdPlatform()", ["4", "6"], []]


def test_a_machine_with_runtimes_but_no_accelerator_is_the_cpu():
    code = """
        p, env = current_platform, {}
        p.update_env_vars_for_visible_devices(env, [0])
        nothing = [bind(), p.set_device(0), p.clear_cublas_workspaces(), p.get_vllm_worker_class()]
        [p.device_type, p.device_count(), p.get_visible_gpus(), findings(), env, nothing]
    """
    assert on_standin(TOPS, package(code)) == ["cpu", 0, [], [], {}, [None] * 4]


def test_each_question_is_true_of_one_vendor():
    code = """
        questions = ["is_cuda", "is_rocm", "is_npu"]
        [[name for name in vendors() if getattr(platform_class(name), q)()] for q in questions]
    """
    assert evaluate(package(code)) == [["nvidia"], ["amd"], ["ascend"]]


def test_insecure_serialization_is_passed_on_but_never_switched_on():
    code = f"""
        given = []
        for cls in map(platform_class, [*vendors(), "unknown", "cpu"]):
            given += [cls.get_custom_env_vars(), cls.get_vllm_run_time_env_vars(0)]
        list({{each.get({INSECURE!r}) for each in given}})
    """
    assert evaluate(package(code)) == [None]
    assert evaluate(package(code), {INSECURE: "1"}) == ["1"]


def test_only_some_custom_variables_yield_to_the_environment():
    env = {"NCCL_CUMEM_ENABLE": "1", "NCCL_NVLS_ENABLE": "1"}
    custom = on("nvidia", "current_platform.get_custom_env_vars()", env)
    assert [custom[name] for name in [*env, "NVTE_BWD_LAYERNORM_SM_MARGIN"]] == ["1", "0", "0"]
    assert custom["PYTORCH_CUDA_ALLOC_CONF"] == "expandable_segments:True"
    assert custom["TORCH_EXTENSIONS_DIR"] == ""


@pytest.mark.parametrize(("ranks", "mask"), [([2, "3"], "2,3"), ([], "NoDevFiles")])
def test_a_workers_variables_get_the_mask_and_rays_flags(ranks, mask):
    code = f"""
        env = {{"KEPT": "1"}}
        type(current_platform).update_env_vars_for_visible_devices(env, {ranks!r})
        env
    """
    assert on("nvidia", code) == {"KEPT": "1", CUDA: mask, NOSET + CUDA: "1"}


def test_a_vllm_worker_gets_its_settings_and_its_mask():
    assert on("nvidia", 'current_platform.get_vllm_run_time_env_vars("2,3")') == {
        "PYTORCH_CUDA_ALLOC_CONF": "",
        "VLLM_ALLREDUCE_USE_SYMM_MEM": "0",
        CUDA: "2,3",
        NOSET + CUDA: "1",
    }


@pytest.mark.parametrize(
    ("text", "call", "kind", "words"),
    [
        ("VISSHIM_VENDOR=ascend", "update, {}, [1, 0]", "ValueError", "'1,0'"),
        ("VISSHIM_VENDOR=ascend", "update, {}, ['0', 'two']", "ValueError", "'0,two'"),
        ("", "update, {}, [chr(0)]", "ValueError", "NUL"),
        ("", "update, {}, [None]", "TypeError", "NoneType"),
        ("", "platform_class, 'acme'", "ValueError", "acme"),
        ("FAKE_FAULT=broken", "p.device_count", "VisshimError", "runtime-error: tops"),
        ("TOPS=4,6", "p.set_device, 4", "VisshimError", "physical 4 is device 0 here"),
        ("TOPS=4,6", "p.set_device, 2**32", "VisshimError", "no such index"),
        ("VISSHIM_VENDOR=nvidia", "p.get_vllm_worker_class", "RuntimeError", "vLLM"),
    ],
)
def test_a_failure_raises_an_error_that_names_its_cause(text, call, kind, words):
    code = f"p = current_platform; update = p.update_env_vars_for_visible_devices; raised({call})"
    raised, message = on("enflame", code, TOPS.environment() | variables(text))
    assert (raised, words in message) == (kind, True)


@pytest.mark.parametrize(
    ("env", "visible"),
    [
        ({}, ["0", "1", "2"]),
        ({HIP: ""}, []),
        ({CUDA: "1-2"}, ["1", "2"]),
        ({"ROCR_VISIBLE_DEVICES": "1,2", CUDA: "1,2"}, ["0", "1"]),
        ({"ROCR_VISIBLE_DEVICES": "2"}, ["0"]),
    ],
)
def test_the_visible_gpus_are_the_masks_entries(hip, env, visible):
    assert on_hip(hip, package("current_platform.get_visible_gpus()"), env, gpus=3) == visible


POOL = """
    from concurrent.futures import ThreadPoolExecutor
    def worker(**options):
        with ThreadPoolExecutor(**options) as pool:
            return pool.submit(lands_on, HIP, "hipMalloc").result()
"""


def test_without_torch_a_pool_is_bound_through_the_c_api(hip):
    code = """
    seen = [current_platform.device_count(), current_platform.synchronize, worker(initializer=bind)]
    current_platform.set_device(2)
    seen += [worker(), worker(initializer=bind), worker(initializer=bind, initargs=(0,))]
    [*seen, [finding.code for finding in findings()]]
    """
    env = {HIP: "4-6", "VISSHIM_DEVICE": "1"}
    assert on_hip(hip, package(POOL + code), env) == [3, None, 5, 4, 6, 4, ["mask-spelling"]]


def test_the_manual_s_pool_is_on_the_second_gpu(hip, tmp_path):
    work = 'landed = pool.submit(lands_on, HIP, "hipMalloc").result()'
    code = recipe("python-api", tmp_path).replace("...  #", f"{work}  #")
    assert on_hip(hip, f"{code}landed", {HIP: "4,6"}) == 6


def test_bind_leaves_the_choice_to_a_preloaded_shim(hip):
    code = package(POOL + "    CDLL(HIP).hipSetDevice(1)\n    worker(initializer=bind)")
    assert on_hip(hip, code, {HIP: "4,6"}, shim=True) == 6


def test_a_missing_runtime_is_a_finding_and_an_error():
    code = "[findings()[0].code, raised(current_platform.device_count)[0]]"
    assert on("sunrise", code) == ["no-runtime", "VisshimError"]


def test_a_subclass_brings_a_new_accelerator(tmp_path):
    modules = {
        "torch.py": "",
        "torch_acme.py": """if True:
            import types, torch
            chosen = []
            torch.acme = types.SimpleNamespace(
                device_count=lambda: 2, set_device=chosen.append, synchronize=lambda: "waited"
            )
        """,
    }
    code = """
        class Acme(Platform):
            device_type = "acme"
            device_control_env_var = "ACME_VISIBLE_DEVICES"
            ray_experimental_noset = "ACME_NOSET"

        seen = [Acme().synchronize(), Acme().absent, Acme.dispatch_key, Acme.get_visible_gpus()]
        os.environ["ACME_VISIBLE_DEVICES"] = "5, 7"
        Acme.set_device(1)
        Acme.bind()
        chosen = sys.modules["torch_acme"].chosen
        [*seen, Acme.get_visible_gpus(), Acme.get_vllm_run_time_env_vars(3), chosen]
    """
    given = {"ACME_VISIBLE_DEVICES": "3", "ACME_NOSET": "1"}
    expected = ["waited", None, None, ["0", "1"], ["5", "7"], given, [1, 1]]
    assert evaluate(package(code), with_modules(tmp_path, modules)) == expected


def test_a_broken_torch_is_not_taken_for_a_missing_one(tmp_path):
    env = with_modules(tmp_path, {"torch.py": "import its_dependency"})
    assert on("nvidia", "raised(current_platform.device_count)", env)[0] == "ModuleNotFoundError"


def test_a_platform_and_an_error_survive_pickling():
    code = """
        import pickle
        things = [current_platform, current_platform.bind, VisshimError("text", 5, 999)]
        platform, method, error = pickle.loads(pickle.dumps(things))
        [type(platform) is type(current_platform), method == current_platform.bind, vars(error)]
    """
    assert on("amd", code) == [True, True, {"errno": 5, "vendor_error": 999}]


WORKERS = {
    "vllm/v1/worker/gpu_worker.py": "class Worker: pass",
    "vllm_ascend/worker/worker.py": "class NPUWorker: pass",
}


@pytest.mark.parametrize(
    ("vendor", "module"),
    [
        ("nvidia", "vllm.v1.worker.gpu_worker"),
        ("amd", "vllm.v1.worker.gpu_worker"),
        ("ascend", "vllm_ascend.worker.worker"),
        ("enflame", None),
    ],
)
def test_the_worker_class_is_that_of_the_vendors_backend(tmp_path, vendor, module):
    env = with_modules(tmp_path, WORKERS)
    code = 'getattr(current_platform.get_vllm_worker_class(), "__module__", None)'
    assert on(vendor, code, env) == module
