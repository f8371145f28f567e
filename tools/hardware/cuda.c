/* The probe on cudart, which is linked in, and on the driver. */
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

int has_context(int logical)
{
    unsigned flags;
    int device, active;
    check(DRIVER(cuDeviceGet)(&device, logical));
    check(DRIVER(cuDevicePrimaryCtxGetState)(device, &flags, &active));
    return active;
}
