"""Stand-in runtimes for every vendor but NVIDIA and AMD, written from what the vendors publish.

    from fakes.standins import STANDINS

    tops = STANDINS["enflame"]
    result = tops.job("count select:1 [ worker=allocate ]", {tops.variable: "4,6"}, shim=True)
    assert result.values == {"count": "2", "select": "ok", "worker": "6"}

    run([VISSHIM, "list"], tops.environment(devices=4, fault="broken"))

A step is `[KEY=]VERB[:ARGUMENT]`, with a verb of Standin.calls, or any step of job.c.

The switches are keywords of job() and environment(), and variables in the runtime:

    devices     STANDIN_DEVICES     how many are installed; 8 by default, at most 64
    unreadable  STANDIN_UNREADABLE  the physical device whose name, address and UUID give an error
    fault       STANDIN_FAULT       ignore-mask, ignore-order, or, when the runtime initialises,
                                    broken, hang or crash

Physical device N is named "<Vendor> stand-in N", and sits on PCI bus 0x10 + N. The stand-ins run
no kernel and hold no memory, and their grammar of masks is strict where the vendor's is unknown.
"""

import atexit
import functools
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from support.harness import BUILD, run

JOB = BUILD / "test/fakes/standins/standin-job"

without_hardware = pytest.mark.skipif(
    Path("/dev/nvidiactl").exists(), reason="this machine's own devices are stronger evidence"
)


@functools.cache
def _root():
    root = Path(tempfile.mkdtemp(prefix="standins-"))
    atexit.register(shutil.rmtree, root)
    return root


def _calls(prefix, **others):
    """What each verb calls in an interface like CUDA's."""
    return {
        "count": f"{prefix}GetDeviceCount(&)",
        "select": f"{prefix}SetDevice({{}})",
        "current": f"{prefix}GetDevice(&)",
        "allocate": f"{prefix}Malloc(@,16)",
        "hold": f"{prefix}Malloc(>,16)",
        "owner": f"{prefix}PointerGetAttributes(&1,<)",
        "name": f"{prefix}GetDeviceProperties($,{{}})",
        "address": f"{prefix}DeviceGetPCIBusId($,32,{{}})",
        "find": f"{prefix}DeviceGetByPCIBusId(&,{{}})",
        "last_error": f"{prefix}GetLastError()",
        "text": f"*{prefix}GetErrorString({{}})",
    } | others


def _only(calls, verbs):
    return {verb: calls[verb] for verb in verbs.split()}


@dataclass(frozen=True)
class Standin:
    """One interface of one vendor."""

    vendor: str
    variable: str
    home: str
    soname: str
    calls: dict = field(repr=False)
    invalid_device: int = 101
    no_device: int = 100
    broken: int = 999
    variant: str = ""

    def install(self, directory):
        """Copies the vendor's libraries to `directory`, and returns the path of this one."""
        stem = f"{self.vendor}{self.variant}-"
        directory.mkdir(parents=True, exist_ok=True)
        for built in JOB.parent.glob(f"{stem}*.so"):
            soname = built.stem.removeprefix(stem)
            shutil.copy(built, directory / soname)
            link = directory / re.sub(r"\.so\..*", ".so", soname)
            if not link.exists():
                link.symlink_to(soname)
        assert (directory / self.soname).exists(), f"{stem}{self.soname} is not built"
        return directory / self.soname

    @functools.cached_property
    def library(self):
        """The library, below a path that ends as the vendor's own does."""
        directory = _root() / f"root{self.variant}" / self.home
        path = directory / self.soname
        return path if path.exists() else self.install(directory)

    def function(self, verb):
        return self.calls[verb].partition("(")[0].lstrip("*")

    def environment(self, devices=None, fault=None, unreadable=None):
        """The variables with which a process finds this runtime by its name."""
        switches = {"DEVICES": devices, "FAULT": fault, "UNREADABLE": unreadable}
        return {"LD_LIBRARY_PATH": str(self.library.parent)} | {
            f"STANDIN_{name}": str(value) for name, value in switches.items() if value is not None
        }

    def steps(self, text):
        """The words for standin-job. `text` is split as by a shell."""
        words = []
        for word in shlex.split(text):
            step = re.fullmatch(r"(?:(\w+)=)?(\w+)(?::(.*))?", word)
            if step and step[2] in self.calls:
                word = f"{step[1] or step[2]}={self.calls[step[2]].format(step[3])}"
            words.append(word)
        return words

    def command(self, steps, library=None):
        return [JOB, "load", library or self.library, *self.steps(steps)]

    def job(self, steps, env=None, shim=False, library=None, **switches):
        """Runs standin-job, which must exit 0. `library` is a copy that install() made."""
        variables = self.environment(**switches) | {"LD_LIBRARY_PATH": None} | (env or {})
        result = run(self.command(steps, library), variables, shim)
        assert result.status == 0, result
        return result


_ACL = {
    "init": "aclInit(0)",
    "count": "aclrtGetDeviceCount(&)",
    "select": "aclrtSetDevice({})",
    "current": "aclrtGetDevice(&)",
    "allocate": "aclrtMalloc(@,16,0)",
    "reset": "aclrtResetDevice({})",
    "force_reset": "aclrtResetDeviceForce({})",
    "create_context": "aclrtCreateContext(>,{})",
    "get_context": "aclrtGetCurrentContext(>)",
    "set_context": "aclrtSetCurrentContext(<)",
    "references": "standin_references(&,{})",
    "text": "*aclrtGetSocName()",
}
_NEW_ACL = _ACL | {
    "address": "aclrtDeviceGetPCIBusId({},$,32)",
    "find": "aclrtDeviceGetByPCIBusId({},&)",
    "hold": "aclrtMalloc(>,16,0)",
    "owner": "aclrtPointerGetAttributes(<,&)",
}
_RT = _only(_calls("rt"), "count select current allocate") | {
    "reset": "rtDeviceReset({})",
    "force_reset": "rtDeviceResetForce({})",
    "create_context": "rtCtxCreate(>,0,{})",
    "get_context": "rtCtxGetCurrent(>)",
    "set_context": "rtCtxSetCurrent(<)",
    "references": _ACL["references"],
    "address": "rtDeviceGetPCIBusId({},$,32)",
    "find": "rtDeviceGetByPCIBusId({},&)",
}
_XPU = {
    "count": "xpu_device_count(&)",
    "select": "xpu_set_device({})",
    "current": "xpu_current_device(&)",
    "allocate": "xpu_malloc(@,16,0)",
    "listed": "xpu_device_list(&{})",
    "physical": "xpu_device_get_attr(&,1,{})",
    "text": "*xpu_strerror({})",
}
_TX = _calls("tx", name="txGetDeviceProperty({},$)", find="txGetDeviceByPCIBusId(&,{})")

# fmt: off
#: The main interface of each vendor, by the vendor's name.
STANDINS = {standin.vendor: standin for standin in [
    Standin("ascend", "ASCEND_RT_VISIBLE_DEVICES", "usr/local/Ascend/cann/lib64", "libacl_rt.so",
            _NEW_ACL, 107001, 207004, 507899),
    Standin("cambricon", "MLU_VISIBLE_DEVICES", "usr/local/neuware/lib64", "libcnrt.so",
            _calls("cnrt", text="*cnrtGetErrorStr({})"), 100005, 100004, 999991),
    Standin("enflame", "TOPS_VISIBLE_DEVICES", "opt/tops/lib", "libtopsrt.so.1", _calls("tops")),
    Standin("hygon", "HIP_VISIBLE_DEVICES", "opt/dtk/lib", "libgalaxyhip.so.5", _calls("hip")),
    Standin("iluvatar", "CUDA_VISIBLE_DEVICES", "usr/local/corex/lib64", "libcudart.so.10.2",
            _calls("cuda")),
    Standin("kunlunxin", "CUDA_VISIBLE_DEVICES", "usr/local/xcudart/lib", "libxpurt.so.2",
            _XPU, 701, 703),
    Standin("metax", "MACA_VISIBLE_DEVICES", "opt/maca/lib", "libmcruntime.so", _calls("mc")),
    Standin("mthreads", "MUSA_VISIBLE_DEVICES", "usr/local/musa/lib", "libmusart.so.4",
            _calls("musa")),
    Standin("sunrise", "TANG_VISIBLE_DEVICES", "usr/local/tangrt/lib", "libtangrt_shared.so",
            _calls("tang")),
    Standin("thead", "CUDA_VISIBLE_DEVICES", "usr/local/PPU_SDK/lib", "libhggcrt.13.0.so",
            _calls("hggc")),
    Standin("tsingmicro", "TXDA_VISIBLE_DEVICES", "usr/local/kuiper/lib", "libhpgr.so",
            _only(_TX, "count select current allocate name find text"),
            0x46000001, 0x43000001, 0x43000003),
]}
# fmt: on


def _cuda(vendor, soname="libcudart.so.12", calls=None):
    calls = calls or _calls("cuda")
    return replace(STANDINS[vendor], soname=soname, calls=calls, invalid_device=101, no_device=100)


#: Those, and the layers above and below them.
INTERFACES = STANDINS | {
    "ascend-old": replace(STANDINS["ascend"], soname="libascendcl.so", calls=_ACL, variant="_old"),
    "ascend-rt": replace(STANDINS["ascend"], soname="libruntime.so", calls=_RT),
    "hygon-cuda": _cuda("hygon"),
    "kunlunxin-cuda": _cuda(
        "kunlunxin", calls=_only(_calls("cuda"), "count select current allocate")
    ),
    "metax-wcuda": _cuda("metax", "libruntime_cu.so", _calls("wcuda")),
    "metax-cuda": _cuda("metax", "libsymbol_cu.so"),
    "thead-cuda": _cuda("thead"),
}

#: A runtime with no function but these three.
BARE = replace(
    STANDINS["enflame"], calls=_only(_calls("tops"), "count select allocate"), variant="_bare"
)
