/*
 * The probe on cudart, which is linked in, and on the driver. It adds these steps:
 *
 *   contexts      the PCI address of each device that has a primary context, or "none"
 *   worker-reset  cudaDeviceReset on a new thread
 *   init-device   as `memory`, but the thread first calls cudaInitDevice(0)
 *   unretained    cuCtxGetDevice, for a primary context that is current and has no reference
 *   uuids         the UUID of each device
 *   cu-init       the code that cuInit returns; a failure does not end the probe
 *   lookups       what cuGetProcAddress answers for some names and versions
 */
#include <stdio.h>
#include <string.h>

#include "probe.h"

/* The driver compiles this for whichever GPU is there. */
static const char ptx[] = ".version 6.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry store(.param .u64 out, .param .u32 value)\n"
                          "{\n"
                          "    .reg .b64 %address;\n"
                          "    .reg .b32 %number;\n"
                          "    ld.param.u64 %address, [out];\n"
                          "    ld.param.u32 %number, [value];\n"
                          "    cvta.to.global.u64 %address, %address;\n"
                          "    st.global.u32 [%address], %number;\n"
                          "    ret;\n"
                          "}\n";

#define DRIVER(name)                                                                          \
    ((__typeof__(&(name)))find_function(open_library((const char *[]){"libcuda.so.1", NULL}), \
                                        #name))

struct runtime runtime_open(void)
{
    return (struct runtime){
        .version = cudaRuntimeGetVersion,
        .driver_version = cudaDriverGetVersion,
        .count = cudaGetDeviceCount,
        .properties = cudaGetDeviceProperties,
        .pci_address = cudaDeviceGetPCIBusId,
        .select = cudaSetDevice,
        .current = cudaGetDevice,
        .reset = cudaDeviceReset,
        .allocate = cudaMalloc,
        .copy = cudaMemcpy,
        .pointer_attributes = cudaPointerGetAttributes,
    };
}

struct launcher launcher_open(void)
{
    return (struct launcher){
        .image = ptx,
        .load = DRIVER(cuModuleLoadData),
        .find = DRIVER(cuModuleGetFunction),
        .launch = DRIVER(cuLaunchKernel),
    };
}

static bool has_context(int logical)
{
    unsigned flags;
    int device, active;
    check(DRIVER(cuDeviceGet)(&device, logical));
    check(DRIVER(cuDevicePrimaryCtxGetState)(device, &flags, &active));
    return active;
}

static void *reset(void *unused)
{
    check(cudaDeviceReset());
    return unused;
}

static void *initialise_and_allocate(void *unused)
{
    check(cudaInitDevice(0, 0, 0));
    return allocate(unused);
}

static void append_device_of_unretained_context(void)
{
    struct context *context;
    int device;
    check(DRIVER(cuInit)(0));
    check(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
    check(DRIVER(cuDevicePrimaryCtxRelease_v2)(0));
    check(DRIVER(cuCtxSetCurrent)(context));
    check(DRIVER(cuCtxGetDevice)(&device));
    append_number(device);
}

static void append_uuids(void)
{
    int count;
    check(cudaGetDeviceCount(&count));
    for (int logical = 0; logical < count; logical++) {
        unsigned char bytes[16];
        char text[64] = "GPU-";
        char *end = text + strlen(text);

        check(DRIVER(cuDeviceGetUuid)((void *)bytes, logical));
        for (int i = 0; i < 16; i++)
            end += sprintf(end, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes[i]);
        append(text);
    }
}

static void append_lookups(void)
{
    static const char *const names[] = {
        "",
        "cuNoSuchFunction",
        "cuInit",
        "cuGetProcAddress",
        "cuGetExportTable",
        "cuCtxCreate",
        "cuCtxGetDevice",
        "cuDeviceGetUuid",
        "cuMemAlloc",
        "cuLaunchKernel",
    };
    static const int versions[] = {0, 11030, 12000, 13000, 99000};

    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        for (size_t j = 0; j < sizeof(versions) / sizeof(*versions); j++) {
            void *function = NULL;
            int outcome = 0;
            append_number(
                DRIVER(cuGetProcAddress_v2)(names[i], &function, versions[j], 0, &outcome));
            append_number(function ? -1 : outcome);
        }
    }
}

bool take_own_step(const char *step)
{
    if (strcmp(step, "contexts") == 0)
        list_devices(has_context);
    else if (strcmp(step, "worker-reset") == 0)
        on_new_thread(reset);
    else if (strcmp(step, "init-device") == 0)
        on_new_thread(initialise_and_allocate);
    else if (strcmp(step, "unretained") == 0)
        append_device_of_unretained_context();
    else if (strcmp(step, "uuids") == 0)
        append_uuids();
    else if (strcmp(step, "cu-init") == 0)
        append_number(DRIVER(cuInit)(0));
    else if (strcmp(step, "lookups") == 0)
        append_lookups();
    else
        return false;
    return true;
}
