/* Telling vendors apart by device nodes, which a test cannot create, and by real file names. */
#include <criterion/criterion.h>
#include <string.h>

#include "core/plan/plan.h"
#include "registry/vendor.h"

static const char *const *nodes;

static bool has_node(const char *path)
{
    for (const char *const *node = nodes; *node; node++)
        if (strcmp(*node, path) == 0)
            return true;
    return false;
}

Test(evidence, the_device_nodes_tell_the_vendor_of_an_unmarked_library)
{
    static const struct {
        const struct interface *api;
        const char *nodes[3];
        const char *vendor;
    } cases[] = {
        {&hip_api, {NULL}, "amd"},
        {&hip_api, {"/dev/kfd"}, "amd"},
        {&hip_api, {"/dev/kfd", "/dev/mkfd"}, "hygon"},
        {&cuda_runtime_api, {NULL}, "nvidia"},
        {&cuda_runtime_api, {"/dev/nvidiactl", "/dev/davinci_manager"}, "nvidia"},
        {&cuda_runtime_api, {"/dev/kfd", "/dev/mkfd"}, "hygon"},
        {&cuda_runtime_api, {"/dev/mxcd"}, "metax"},
        {&cuda_driver_api, {"/dev/iluvatar0"}, "iluvatar"},
        {&cuda_driver_api, {"/dev/xpuctrl"}, "kunlunxin"},
        {&cuda_driver_api, {"/dev/alixpu_ctl"}, "thead"},
    };
    const struct machine machine = {.has_node = has_node};
    char *const environment[] = {NULL};
    const struct evidence evidence = {.environment = environment, .machine = &machine};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        nodes = cases[i].nodes;
        cr_expect_str_eq(vendor_identify(cases[i].api, &evidence, NULL)->name, cases[i].vendor);
    }
}

Test(evidence, a_vendors_file_marks_that_vendor_and_an_innocent_one_marks_none)
{
    static const struct {
        const char *path;
        const char *vendor;
    } cases[] = {
        {"libgalaxyhip.so.5", "hygon"},
        {"libixthunk.so", "iluvatar"},
        {"libxpucuda.so.515.58.kunlun", "kunlunxin"},
        {"libhggcrt.13.0.so", "thead"},
        {"libsymbol_cu.so", "metax"},
        {"/usr/lib/x86_64-linux-gnu/dtk5/libdtkcore.so.5", NULL},
        {"/home/corex/site-packages/torch/lib/libtorch_xpu.so", NULL},
        {"/usr/local/corexml/libcudart.so.12", NULL},
        {"/opt/rocm/lib/libamdhip64.so.6", NULL},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint32_t expected = cases[i].vendor ? vendor_bit(vendor_find(cases[i].vendor)) : 0;

        cr_expect_eq(vendors_marked_in(cases[i].path), expected, "%s", cases[i].path);
    }
}
