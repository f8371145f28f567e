/*
 * hip-ordinals FUNCTION...
 *
 * Calls each HIP function once for every index from 0 to 3, and prints one line for it:
 * `FUNCTION=error/observation ...`. With no argument, it lists the functions that it can try on
 * this runtime. Under a mask of three devices, the last index is out of range.
 *
 * Some functions have no probe, because on simulated GPUs they answer alike for every index:
 * hipDevicePrimaryCtxReset, hipSetValidDevices, hipMemGetAccess, hipMemSetAccess and the attributes
 * of a range. hipGLGetDevices needs a display, and hipMemMapArrayAsync a sparse array.
 */
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "hip_probe.h"

enum {
    INDEX_COUNT = 4,
    PROBE_LIMIT = 100,
};

void *function;
int seen;

static struct probe {
    const char *name;
    hipError_t (*run)(int index);
} probes[PROBE_LIMIT];
static size_t probe_count;

void probe_add(const char *name, hipError_t (*run)(int index))
{
    assert(probe_count < PROBE_LIMIT);
    probes[probe_count++] = (struct probe){name, run};
}

void *memory_on(int index)
{
    void *memory = NULL;

    if (hipSetDevice(index) == hipSuccess)
        hipMalloc(&memory, BYTES);
    return memory;
}

hipStream_t stream_on(int index)
{
    hipStream_t stream = NULL;

    if (hipSetDevice(index) == hipSuccess)
        hipStreamCreate(&stream);
    return stream;
}

static void try(const char *name, hipError_t (*run)(int index))
{
    printf("%s=", name);
    for (int index = 0; index < INDEX_COUNT; index++) {
        hipSetDevice(0);
        seen = NOTHING;

        hipError_t error = run(index);

        printf("%d/%d ", error, error == hipSuccess ? seen : NOTHING);
    }
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < probe_count; i++) {
        function = dlsym(RTLD_DEFAULT, probes[i].name);
        if (function && argc == 1)
            puts(probes[i].name);
        for (int word = 1; function && word < argc; word++)
            if (strcmp(argv[word], probes[i].name) == 0)
                try(probes[i].name, probes[i].run);
    }
    return 0;
}
