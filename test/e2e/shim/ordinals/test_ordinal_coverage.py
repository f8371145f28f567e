"""The registry against the vendors' own headers: no ordinal is missing or misplaced."""

import json
import re

import pytest

from e2e.shim.ordinals.vendor_header import declarations
from support.harness import BUILD, conda_env, run

HIP_SOURCE = """
#include <stdbool.h>
typedef struct hipArray hipArray; /* HIP 5.2 uses this name in C without declaring it. */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
"""
CUDA_RUNTIME_SOURCE = """
#include <cuda_runtime_api.h>
#include <cuda_gl_interop.h>
#include <cuda_vdpau_interop.h>
"""
# The macro makes the headers declare every version of a function, each under its exported name.
CUDA_DRIVER_SOURCE = """
#define __CUDA_API_VERSION_INTERNAL
#include <GL/gl.h>
#include <vdpau/vdpau.h>
#include <cuda.h>
#include <cudaGL.h>
#include <cudaVDPAU.h>
"""
CUDA_INTERFACES = {
    "runtime": ("cudaGetDeviceCount", CUDA_RUNTIME_SOURCE, "cuda[A-Z]"),
    "driver": ("cuDeviceGetCount", CUDA_DRIVER_SOURCE, "cu[A-Z]"),
}
CUDA_RELEASES = ["12.9", "13.2"]

# These split multiprocessors, and never see the member of the union that holds an ordinal.
NO_ORDINALS = re.compile(r"DevSmResourceSplit")
REGISTER_ARGUMENTS = 6


def hip_header(addition=""):
    return declarations(HIP_SOURCE + addition, "_*hip", "-D__HIP_PLATFORM_AMD__")


def cuda_header(interface, release):
    packages = [f"cuda-{part}-dev_linux-64={release}" for part in ("cudart", "crt")]
    prefix = conda_env(f"cuda-headers-{release}", *packages, options=["--no-deps"])
    _, source, names = CUDA_INTERFACES[interface]
    return declarations(source, names, f"-I{prefix}/targets/x86_64-linux/include")


def dump(count_function, symbols):
    result = run([BUILD / "test/e2e/shim/ordinals/registry-dump", count_function, *symbols])
    assert result.status == 0
    return json.loads(result.stdout)


def as_far_as_declared(ordinals, declared):
    """Leaves out the attributes and union members of later releases, which this one rejects."""
    for ordinal in ordinals:
        if "attributes" in ordinal:
            if known := [one for one in ordinal["attributes"] if one[0] in declared.constants]:
                yield {**ordinal, "attributes": known}
        elif "fields" in ordinal:
            if known := [one for one in ordinal["fields"] if one[2] in {0, *declared.constants}]:
                yield {**ordinal, "fields": known}
        else:
            yield ordinal


def faults_of(name, declared, row):
    if row is None:
        yield "no prefix claims it"
        return
    ordinals = [] if NO_ORDINALS.search(name) else declared.ordinals
    if list(as_far_as_declared(row["ordinals"], declared)) != ordinals:
        yield f"the header has {ordinals}, the registry {row['ordinals']}"
    returns_ordinal = any(ordinal["carrier"] == "return" for ordinal in ordinals)
    if not (declared.returns_error or returns_ordinal or row["role"] in ("inert", "passive")):
        yield "it returns no error code, so its role must never fail it"
    if (row["role"] == "lookup") != bool(re.search("GetProcAddress|EntryPoint", name)):
        yield "every lookup, and nothing else, has that role"
    if row["ordinals"] or row["role"] not in ("ordinary", "inert"):
        if not declared.fits_registers:
            yield "the shim calls it, and can pass only integers and pointers"
        if declared.argument_count > max(row["argument_count"], REGISTER_ARGUMENTS):
            yield f"it has {declared.argument_count} arguments"


def faults(header, rows):
    return [
        f"{name}: {fault}"
        for name, declared in header.items()
        for fault in faults_of(name, declared, rows.get(name))
    ]


def assert_covered(count_function, header):
    assert sum(bool(declared.ordinals) for declared in header.values()) >= 40
    assert faults(header, dump(count_function, header)["functions"]) == []


def test_every_ordinal_in_the_installed_hip_header_is_covered():
    assert_covered("hipGetDeviceCount", hip_header())


@pytest.mark.slow
@pytest.mark.parametrize("release", CUDA_RELEASES)
@pytest.mark.parametrize("interface", CUDA_INTERFACES)
def test_every_ordinal_in_the_cuda_headers_is_covered(interface, release):
    assert_covered(CUDA_INTERFACES[interface][0], cuda_header(interface, release))


@pytest.mark.slow
@pytest.mark.parametrize("interface", CUDA_INTERFACES)
def test_every_cuda_row_names_a_real_function(interface):
    declared = {name for release in CUDA_RELEASES for name in cuda_header(interface, release)}
    assert set(dump(CUDA_INTERFACES[interface][0], [])["rows"]) - declared == set()


NEW_FUNCTIONS = """
struct hipPlan { long steps; struct { hipMemLocation where; } inner; };
struct hipPlans { struct hipPlan *plans; };
hipError_t hipNewValue(void *memory, int peerDevice);
hipError_t hipNewTyped(hipDevice_t which);
hipError_t hipNewGetResult(int *ordinal);
hipError_t hipNewLocation(hipMemLocation where);
hipError_t hipNewNested(const struct hipPlan *plan);
hipError_t hipNewIndirect(const struct hipPlans *plans);
hipError_t hipNewGetAttribute(void *data, hipPointer_attribute attribute);
hipError_t hipNewGetProcAddress(const char *name, void **function);
int hipNewDeviceOf(hipEvent_t event);
const char *hipNewText(void);
"""


def test_the_check_names_each_function_that_a_new_header_adds():
    header = hip_header(NEW_FUNCTIONS + "hipError_t hipHarmless(int flags);")
    found = faults(header, dump("hipGetDeviceCount", header)["functions"])
    assert [fault.split(":")[0] for fault in found] == re.findall(r"hipNew\w+", NEW_FUNCTIONS)


@pytest.mark.parametrize(
    ("name", "path", "wrong"),
    [
        ("hipMemcpyPeer", ["ordinals"], []),
        ("hipMalloc", ["ordinals"], [{"carrier": "value", "argument": 1}]),
        ("hipDeviceGetName", ["ordinals", 0, "argument"], 1),
        ("hipMemPoolCreate", ["ordinals", 0, "carrier"], "output"),
        ("hipMemPoolCreate", ["ordinals", 0, "bytes"], 80),
        ("hipMemCreate", ["ordinals", 0, "fields", 0, 1], 12),
        ("hipMemSetAccess", ["ordinals", 0, "count"], 1),
        ("hipMemRangeGetAttribute", ["ordinals", 0, "attributes", 0, 0], 1),
        ("hipGetErrorString", ["role"], "ordinary"),
        ("hipLaunchKernel", ["role"], "passive"),
        ("hipMemcpy2D", ["role"], "passive"),
    ],
)
def test_the_check_notices_a_wrong_row(name, path, wrong):
    rows = dump("hipGetDeviceCount", hip_header())["functions"]
    holder = rows[name]
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = wrong
    assert {fault.split(":")[0] for fault in faults(hip_header(), rows)} == {name}
