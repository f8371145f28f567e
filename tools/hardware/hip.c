/* The probe on whichever release of HIP the machine has. */
#include <stdlib.h>

#include "probe.h"

#define RELEASES(name) \
    name ".so", name ".so.7", name ".so.6", name ".so.5", "/opt/rocm/lib/" name ".so"

static void *hip(const char *name)
{
    return find_function(open_library((const char *[]){RELEASES("libamdhip64"), NULL}), name);
}

/* Early releases of HIP 5 hold the compiler's interface themselves. */
static void *compiler(const char *name)
{
    const char *files[] = {RELEASES("libhiprtc"), RELEASES("libamdhip64"), NULL};
    return find_function(open_library(files), name);
}

struct runtime runtime_open(void)
{
    return (struct runtime){
        .version = hip("hipRuntimeGetVersion"),
        .driver_version = hip("hipDriverGetVersion"),
        .count = hip("hipGetDeviceCount"),
        .properties = hip("hipGetDeviceProperties"),
        .pci_address = hip("hipDeviceGetPCIBusId"),
        .select = hip("hipSetDevice"),
        .current = hip("hipGetDevice"),
        .reset = hip("hipDeviceReset"),
        .allocate = hip("hipMalloc"),
        .copy = hip("hipMemcpy"),
        .pointer_attributes = hip("hipPointerGetAttributes"),
    };
}

/* With no target named, hiprtc compiles for the thread's device. */
static const void *compile(const char *source)
{
    int (*create)(void **, const char *, const char *, int, void *, void *) =
        compiler("hiprtcCreateProgram");
    int (*build)(void *, int, void *) = compiler("hiprtcCompileProgram");
    int (*get_size)(void *, size_t *) = compiler("hiprtcGetCodeSize");
    int (*get_code)(void *, void *) = compiler("hiprtcGetCode");
    void *program;
    size_t size;

    check(create(&program, source, "store.hip", 0, NULL, NULL));
    check(build(program, 0, NULL));
    check(get_size(program, &size));
    void *code = malloc(size);
    check(code ? get_code(program, code) : CUDA_OUT_OF_MEMORY);
    return code;
}

struct launcher launcher_open(void)
{
    return (struct launcher){
        .image = compile("extern \"C\" __global__ void store(unsigned *out, unsigned value)"
                         "{ *out = value; }"),
        .load = hip("hipModuleLoadData"),
        .find = hip("hipModuleGetFunction"),
        .launch = hip("hipModuleLaunchKernel"),
    };
}

bool take_own_step(const char *step)
{
    (void)step;
    return false;
}
