/* A profiler's preload. It wraps the functions that a runtime is known by, and counts mallocs. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "hip.h"

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static atomic_int allocations;

int hipGetDeviceCount(int *count)
{
    return NEXT(hipGetDeviceCount)(count);
}

int hipSetDevice(int logical)
{
    return NEXT(hipSetDevice)(logical);
}

int hipMalloc(void **memory, size_t size)
{
    allocations++;
    return NEXT(hipMalloc)(memory, size);
}

__attribute__((destructor)) static void report(void)
{
    printf("traced=%d\n", allocations);
}
