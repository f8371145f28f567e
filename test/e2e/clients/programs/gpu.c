#include "gpu.h"

#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim.h"

#pragma weak sim_gpu_holding

#define UNUSED __attribute__((unused))

static void require(hipError_t error)
{
    if (error != hipSuccess) {
        fprintf(stderr, "HIP failed with error %d\n", error);
        abort();
    }
}

int gpu_count(void)
{
    int count = 0;

    require(hipGetDeviceCount(&count));
    return count;
}

void gpu_select(int logical)
{
    require(hipSetDevice(logical));
}

int gpu_allocate(void)
{
    void *memory = NULL;

    require(hipMalloc(&memory, 4096));
    return sim_gpu_holding(memory);
}

/* The native methods of Threads.java. They take only ints, so the build needs no JDK. */

int Java_Threads_count(UNUSED void *jni, UNUSED void *owner)
{
    return gpu_count();
}

void Java_Threads_select(UNUSED void *jni, UNUSED void *owner, int logical)
{
    gpu_select(logical);
}

int Java_Threads_allocate(UNUSED void *jni, UNUSED void *owner)
{
    return gpu_allocate();
}
