/* The stand-in driver: initialisation and devices. */
#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

static _Atomic pid_t initialised_by;
static _Atomic bool ready;

/* After a failure it starts again, and so reads a mask that has changed. */
int cuInit(unsigned flags)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (flags)
        return CUDA_INVALID_VALUE;
    if (initialised_by && initialised_by != getpid())
        return CUDA_NOT_INITIALISED;
    pthread_mutex_lock(&lock);
    int error = ready ? 0 : machine_read();
    ready = !error;
    initialised_by = getpid();
    pthread_mutex_unlock(&lock);
    return error;
}

int standin_cuda_initialised(void)
{
    return initialised_by != 0;
}

int driver_check(void)
{
    return initialised_by == getpid() && ready ? 0 : CUDA_NOT_INITIALISED;
}

int device_check(int logical)
{
    TRY(driver_check());
    return logical >= 0 && logical < machine.count ? 0 : CUDA_INVALID_DEVICE;
}

int device_physical(int logical)
{
    return machine.visible[logical];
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
    return machine_count(count);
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
    return machine_name(device, name, size);
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    TRY(device_check(device));
    return machine_uuid(device, uuid);
}

/* Only this version gives a MIG slice's own UUID, of which every byte is 0xa0 + physical. */
int cuDeviceGetUuid_v2(unsigned char *uuid, int device)
{
    const char *sliced = getenv("FAKE_SLICED");
    char *number;

    TRY(cuDeviceGetUuid(uuid, device));
    if (sliced && strtol(sliced, &number, 10) == device_physical(device)) {
        memset(uuid, 0xa0 + device_physical(device), UUID_SIZE);
        uuid[0] += (unsigned char)(*number == '.' ? strtol(number + 1, NULL, 10) : 0);
    }
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    TRY(device_check(device));
    switch (attribute) {
    case CUDA_ATTRIBUTE_PCI_BUS:
        *value = FIRST_BUS + machine.visible[device];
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
    TRY(machine_address(device, address, size));
    for (int i = 0; i < size && address[i]; i++)
        address[i] = (char)toupper(address[i]);
    return 0;
}

int cuDeviceGetByPCIBusId(int *device, const char *address)
{
    TRY(driver_check());
    return machine_find(address, device);
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    TRY(device_check(device));
    *bytes = GPU_MEMORY_BYTES;
    return 0;
}
