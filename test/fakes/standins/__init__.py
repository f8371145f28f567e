"""Stand-in runtimes for every vendor but NVIDIA and AMD, written from what the vendors publish.

    from fakes.standins import STANDINS

    tops = STANDINS["enflame"]
    result = tops.job("count set:1 pthread [ worker=alloc ]", {tops.variable: "4,6"}, shim=True)
    assert result.values == {"count": "2", "set": "ok", "worker": "6"}

    run([VISSHIM, "list"], tops.environment(devices=4, fault="broken"))

The steps are those of hip-job (test/job/hip_job.c) and of standin_job.c, and the words of
Standin.calls. The switches of fakes.machine are keywords of job() and environment().

Physical device N is named "<Vendor> stand-in N". The stand-ins run no kernel and hold no memory,
and their grammar of masks is strict where the vendor's is unknown.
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

from fakes import machine
from support.harness import BUILD, run

JOB = BUILD / "test/job/standin-job"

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
        "set": f"{prefix}SetDevice({{}})",
        "get": f"{prefix}GetDevice(&)",
        "alloc": f"{prefix}Malloc(@,16)",
        "hold": f"{prefix}Malloc(>,16)",
        "owner": f"{prefix}PointerGetAttributes(&1,<)",
        "name": f"{prefix}GetDeviceProperties($,{{}})",
        "address": f"{prefix}DeviceGetPCIBusId($,32,{{}})",
        "find": f"{prefix}DeviceGetByPCIBusId(&,{{}})",
        "last-error": f"{prefix}GetLastError()",
        "error-name": f"*{prefix}GetErrorString({{}})",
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
        for built in (BUILD / "test/fakes/standins").glob(f"{stem}*.so"):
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

    def environment(self, **switches):
        """The variables with which a process finds this runtime by its name."""
        return {"LD_LIBRARY_PATH": str(self.library.parent)} | machine.variables(**switches)

    def _spell(self, word):
        key, verb, argument = re.fullmatch(r"(?:([\w?-]+)=)?([^:]*):?(.*)", word, re.S).groups()
        key = key or verb
        if verb == "worker":
            return ["pthread", "[", *self._spell(f"{key}=alloc"), "]"]
        if verb == "devices" and not argument:
            return [f"{key}=devices:{self.calls['count']};{self.calls['address'].format('#')}"]
        if verb in self.calls:
            return [f"{key}=call:{self.calls[verb].format(argument)}"]
        return [word]

    def steps(self, text):
        """The words for standin-job. `text` is a list, or is split as by a shell."""
        words = shlex.split(text) if isinstance(text, str) else text
        return [spelled for word in words for spelled in self._spell(word)]

    def command(self, steps, library=None):
        load = f"load:{library or self.library}"
        words = [JOB, load]
        for word in self.steps(steps):
            words += [word, load] if words[-1] in ("spawn", "exec") else [word]
        return words

    def job(self, steps, env=None, shim=False, library=None, **switches):
        """Runs standin-job, which must exit 0. `library` is a copy that install() made."""
        variables = self.environment(**switches) | {"LD_LIBRARY_PATH": None} | (env or {})
        result = run(self.command(steps, library), variables, shim)
        assert result.status == 0, result
        return result


_ACL = {
    "init": "aclInit(0)",
    "count": "aclrtGetDeviceCount(&)",
    "set": "aclrtSetDevice({})",
    "get": "aclrtGetDevice(&)",
    "alloc": "aclrtMalloc(@,16,0)",
    "reset": "aclrtResetDevice({})",
    "force-reset": "aclrtResetDeviceForce({})",
    "context": "aclrtCreateContext(>,{})",
    "get-context": "aclrtGetCurrentContext(>)",
    "set-context": "aclrtSetCurrentContext(<)",
    "references": "standin_references(&,{})",
    "error-name": "*aclrtGetSocName()",
}
_NEW_ACL = _ACL | {
    "address": "aclrtDeviceGetPCIBusId({},$,32)",
    "find": "aclrtDeviceGetByPCIBusId({},&)",
    "hold": "aclrtMalloc(>,16,0)",
    "owner": "aclrtPointerGetAttributes(<,&)",
}
_RT = _only(_calls("rt"), "count set get alloc") | {
    "reset": "rtDeviceReset({})",
    "force-reset": "rtDeviceResetForce({})",
    "context": "rtCtxCreate(>,0,{})",
    "get-context": "rtCtxGetCurrent(>)",
    "set-context": "rtCtxSetCurrent(<)",
    "references": _ACL["references"],
    "address": "rtDeviceGetPCIBusId({},$,32)",
    "find": "rtDeviceGetByPCIBusId({},&)",
}
_XPU = {
    "count": "xpu_device_count(&)",
    "set": "xpu_set_device({})",
    "get": "xpu_current_device(&)",
    "alloc": "xpu_malloc(@,16,0)",
    "listed": "xpu_device_list(&{})",
    "physical": "xpu_device_get_attr(&,1,{})",
    "error-name": "*xpu_strerror({})",
}
_TX = _calls("tx", name="txGetDeviceProperty({},$)", find="txGetDeviceByPCIBusId(&,{})")

# fmt: off
#: The main interface of each vendor, by the vendor's name.
STANDINS = {standin.vendor: standin for standin in [
    Standin("ascend", "ASCEND_RT_VISIBLE_DEVICES", "usr/local/Ascend/cann/lib64", "libacl_rt.so",
            _NEW_ACL, 107001, 207004, 507899),
    Standin("cambricon", "MLU_VISIBLE_DEVICES", "usr/local/neuware/lib64", "libcnrt.so",
            _calls("cnrt", **{"error-name": "*cnrtGetErrorStr({})"}),
            100005, 100004, 999991),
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
            _only(_TX, "count set get alloc name find error-name"),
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
    "kunlunxin-cuda": _cuda("kunlunxin", calls=_only(_calls("cuda"), "count set get alloc")),
    "metax-wcuda": _cuda("metax", "libruntime_cu.so", _calls("wcuda")),
    "metax-cuda": _cuda("metax", "libsymbol_cu.so"),
    "thead-cuda": _cuda("thead"),
}

#: A libcudart whose only mark of its vendor is that it needs libixthunk.so.
THUNKED = replace(STANDINS["iluvatar"], home="opt/toolkit/lib", variant="_thunk")

#: A runtime with no function but these three.
BARE = replace(STANDINS["enflame"], calls=_only(_calls("tops"), "count set alloc"), variant="_bare")
