#include <elf.h>

#include "registry/signature.h"
#include "registry/vendor.h"
#include "support.h"

Test(signature, a_runtime_is_told_from_a_library_that_forwards_to_it)
{
    static const struct {
        const char *name;
        const char *imports[2];
        int helpers;
        bool is_runtime;
    } rows[] = {
        {"/usr/lib/libamdhip64.so.5", {"dlopen", "getenv"}, 9, true},
        {"libamdhip64.so.8.0.1", {"dlopen", "getenv"}, 9, true},
        {"libamdhip64-3f1c09ab.so.6", {"dlopen", "getenv"}, 9, true},
        {"hip_4.2", {"dlopen", "getenv"}, 9, true},
        {"libacme.so", {"dlsym", "__environ"}, 1, true},
        {"libacme.so", {"dlopen", "getenv"}, 0, false},
        {"libacme.so", {"dlsym", "__environ"}, 9, false},
        {"libamdhip64-stub.so", {"dlopen", "getenv"}, 0, false},
        {"libamdhip64_stub.so", {"dlopen", "getenv"}, 0, false},
        {"/opt/libamdhip64.so.5/libframework.so", {"dlopen", "getenv"}, 0, false},
        {"libtracer.so", {"dlsym", "printf"}, 0, false},
        {"hip_loader", {"dlopen", "getenv"}, 0, false},
    };

    FOR_EACH_ROW (row, rows) {
        struct signature_evidence evidence = {.api = &hip_api};

        signature_add_name(&evidence, row->name);
        signature_add_entry(&evidence, "hipGetDeviceCount", STT_FUNC, 1);
        signature_add_entry(&evidence, "hipSetDevice", STT_FUNC, 1);
        FOR_EACH (import, row->imports)
            signature_add_entry(&evidence, *import, STT_FUNC, SHN_UNDEF);
        for (int i = 0; i < row->helpers; i++)
            signature_add_entry(&evidence, "hip_is_available", STT_FUNC, 1);
        cr_expect_eq(signature_is_runtime(&evidence), row->is_runtime, "row %td", row - rows);
    }
}

Test(signature, a_companion_is_known_in_each_of_its_builds)
{
    static const struct {
        const char *vendor;
        size_t api, companion;
        const char *path;
        bool is_named;
    } rows[] = {
        {"ascend", 1, 1, "/usr/local/Ascend/cann/lib64/libruntime_v201.so", true},
        {"ascend", 1, 1, "libruntime_common.so", false},
        {"intel", 0, 0, "libze_intel_gpu_legacy1.so.1", true},
        {"intel", 0, 0, "libze_intel_npu.so.1", false},
        {"intel", 0, 1, "intel-opencl/libigdrcl_legacy1.so", true},
        {"intel", 0, 1, "/opt/libigdrcl/libpocl.so.2", false},
        {"amd", 0, 0, "libhsa-runtime64-3f1c09ab.so.1", true},
    };

    FOR_EACH_ROW (row, rows) {
        const struct interface *api = vendor_find(row->vendor)->apis[row->api];

        cr_expect_eq(companion_is_named(&api->companions[row->companion], row->path), row->is_named,
                     "%s", row->path);
    }
}
