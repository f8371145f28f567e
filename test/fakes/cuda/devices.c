/* The stand-in driver: initialisation and devices. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "driver.h"

static _Atomic pid_t initialised_by;
static int init_error;
static int visible[GPU_LIMIT];
static int visible_count;

static void initialise(void)
{
    const char *error = getenv("STANDIN_CUDA_ERROR");
    const char *mask = getenv("STANDIN_CUDA_IGNORE_MASK") ? NULL : getenv("CUDA_VISIBLE_DEVICES");
    visible_count = gpus_visible(mask, visible);
    if (error)
        init_error = (int)strtol(error, NULL, 10);
    else if (visible_count == 0)
        init_error = CUDA_NO_DEVICE;
    initialised_by = getpid();
}

int cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags)
        return CUDA_INVALID_VALUE;
    pthread_once(&once, initialise);
    return initialised_by == getpid() ? init_error : CUDA_NOT_INITIALISED;
}

int standin_cuda_initialised(void)
{
    return initialised_by != 0;
}

int driver_check(void)
{
    return initialised_by == getpid() && !init_error ? 0 : CUDA_NOT_INITIALISED;
}

int device_check(int logical)
{
    TRY(driver_check());
    return logical >= 0 && logical < visible_count ? 0 : CUDA_INVALID_DEVICE;
}

int device_physical(int logical)
{
    return visible[logical];
}

int cuDriverGetVersion(int *version)
{
    *version = 13020;
    return 0;
}

int cuGetErrorName(int error, const char **name)
{
    switch (error) {
    case 0:
        *name = "CUDA_SUCCESS";
        return 0;
    case CUDA_NO_DEVICE:
        *name = "CUDA_ERROR_NO_DEVICE";
        return 0;
    case CUDA_INVALID_DEVICE:
        *name = "CUDA_ERROR_INVALID_DEVICE";
        return 0;
    default:
        *name = "CUDA_ERROR_UNKNOWN";
        return 0;
    }
}

VARIANT(cuGetErrorString, (int error, const char **text), cuGetErrorName(error, text))

int cuDeviceGetCount(int *count)
{
    TRY(driver_check());
    if (!count)
        return CUDA_INVALID_VALUE;
    *count = visible_count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    TRY(device_check(ordinal));
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    TRY(device_check(device));
    snprintf(name, size, GPU_NAME_FORMAT, visible[device]);
    return 0;
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    TRY(device_check(device));
    gpu_uuid(visible[device], uuid);
    return 0;
}

VARIANT(cuDeviceGetUuid_v2, (unsigned char *uuid, int device), cuDeviceGetUuid(uuid, device))

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    TRY(device_check(device));
    switch (attribute) {
    case CUDA_ATTRIBUTE_PCI_BUS:
        *value = GPU_FIRST_BUS + visible[device];
        return 0;
    case CUDA_ATTRIBUTE_WARP_SIZE:
    case CUDA_ATTRIBUTE_MULTIPROCESSORS:
        *value = 32;
        return 0;
    default:
        *value = attribute == CUDA_ATTRIBUTE_MAJOR ? 8 : 0;
        return 0;
    }
}

int cuDeviceGetPCIBusId(char *address, int size, int device)
{
    TRY(device_check(device));
    snprintf(address, size, "0000:%02X:00.0", GPU_FIRST_BUS + visible[device]);
    return 0;
}

int cuDeviceGetByPCIBusId(int *device, const char *address)
{
    TRY(driver_check());
    for (int logical = 0; logical < visible_count; logical++) {
        char own[16];
        TRY(cuDeviceGetPCIBusId(own, sizeof(own), logical));
        if (strcasecmp(address, own) == 0)
            return cuDeviceGet(device, logical);
    }
    return CUDA_INVALID_DEVICE;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    TRY(device_check(device));
    *bytes = GPU_MEMORY_BYTES;
    return 0;
}
