/* The stand-in driver: cuGetProcAddress. Like the real one, it gives the address of an export. */
#include <string.h>

#include "driver.h"

struct entry {
    const char *name;
    int since;
    void *function;
    void *per_thread;
};

#define PLAIN(name) #name, 0, name, NULL
#define NEWER(name, suffix, since) #name, since, name##suffix, NULL
#define PER_THREAD(name, suffix) #name, 0, name, name##suffix

/* The newest version of a name comes first. */
static const struct entry entries[] = {
    {PLAIN(cuInit)},
    {PLAIN(cuDriverGetVersion)},
    {PLAIN(cuGetErrorName)},
    {PLAIN(cuGetErrorString)},
    {NEWER(cuGetProcAddress, _v2, 12000)},
    {PLAIN(cuGetProcAddress)},
    {PLAIN(cuDeviceGetCount)},
    {PLAIN(cuDeviceGet)},
    {PLAIN(cuDeviceGetName)},
    {NEWER(cuDeviceGetUuid, _v2, 11040)},
    {PLAIN(cuDeviceGetUuid)},
    {PLAIN(cuDeviceGetAttribute)},
    {PLAIN(cuDeviceGetPCIBusId)},
    {PLAIN(cuDeviceGetByPCIBusId)},
    {NEWER(cuDeviceTotalMem, _v2, 3020)},
    {PLAIN(cuDevicePrimaryCtxRetain)},
    {NEWER(cuDevicePrimaryCtxRelease, _v2, 11000)},
    {PLAIN(cuDevicePrimaryCtxRelease)},
    {NEWER(cuDevicePrimaryCtxReset, _v2, 11000)},
    {PLAIN(cuDevicePrimaryCtxReset)},
    {PLAIN(cuDevicePrimaryCtxGetState)},
    {NEWER(cuCtxCreate, _v4, 12050)},
    {NEWER(cuCtxCreate, _v3, 11040)},
    {NEWER(cuCtxCreate, _v2, 3020)},
    {NEWER(cuCtxDestroy, _v2, 4000)},
    {PLAIN(cuCtxSetCurrent)},
    {PLAIN(cuCtxGetCurrent)},
    {NEWER(cuCtxPushCurrent, _v2, 4000)},
    {NEWER(cuCtxPopCurrent, _v2, 4000)},
    {NEWER(cuCtxGetDevice, _v2, 13000)},
    {PLAIN(cuCtxGetDevice)},
    {PLAIN(cuCtxGetApiVersion)},
    {PLAIN(cuCtxSynchronize)},
    {NEWER(cuMemGetInfo, _v2, 3020)},
    {NEWER(cuMemAlloc, _v2, 3020)},
    {PER_THREAD(cuMemAllocAsync, _ptsz)},
    {NEWER(cuMemFree, _v2, 3020)},
    {PER_THREAD(cuMemcpy, _ptds)},
    {PER_THREAD(cuMemPrefetchAsync, _ptsz)},
    {PLAIN(cuPointerGetAttribute)},
    {PLAIN(cuModuleLoadData)},
    {PLAIN(cuModuleGetFunction)},
    {PLAIN(cuLaunchKernel)},
    {PLAIN(standin_cuda_primary_context)},
    {PLAIN(standin_cuda_is_alive)},
};

int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags)
{
    if (!name || !function)
        return CUDA_INVALID_VALUE;
    for (size_t i = 0; i < sizeof(entries) / sizeof(entries[0]); i++) {
        const struct entry *entry = &entries[i];
        if (strcmp(entry->name, name) != 0 || version < entry->since)
            continue;
        *function = flags == CUDA_LOOKUP_PER_THREAD && entry->per_thread ? entry->per_thread
                                                                         : entry->function;
        return 0;
    }
    *function = NULL;
    return CUDA_NOT_FOUND;
}

/* This form succeeds for an unknown name, and says so in the outcome. */
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *outcome)
{
    int error = cuGetProcAddress(name, function, version, flags);
    if (outcome)
        *outcome = error != 0;
    return error == CUDA_NOT_FOUND ? 0 : error;
}
