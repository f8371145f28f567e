/*
 * The stand-in NVML. Like the real one, it ignores the mask and leaves the driver alone.
 *
 *   FAKE_NVML_PROCESSES  the compute processes, as GPU:PID pairs: "0:4242,3:77"
 *   FAKE_NVML_FAULT      no-driver: it does not start; not-supported: it lists no processes
 *
 * With OLD_NVML defined it lacks the function that lists them, as old drivers do.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../machine/machine.h"

enum {
    NVML_INVALID_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_DRIVER_NOT_LOADED = 9,
};

/* A GPU's handle is the address of its byte. */
static const char handles[DEVICE_LIMIT];

int nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    return 0;
}

int nvmlInit(void)
{
    return 0;
}

int nvmlInit_v2(void)
{
    return machine_switch_is("FAKE_NVML_FAULT", "no-driver") ? NVML_DRIVER_NOT_LOADED : 0;
}

int nvmlShutdown(void)
{
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = machine_installed();
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned physical, const char **handle)
{
    if (physical >= (unsigned)machine_installed())
        return NVML_INVALID_ARGUMENT;
    *handle = &handles[physical];
    return 0;
}

int nvmlDeviceGetName(const char *handle, char *name, unsigned size)
{
    int length = snprintf(name, size, "%s %d", traits.model, (int)(handle - handles));
    return (unsigned)length < size ? 0 : NVML_INSUFFICIENT_SIZE;
}

int nvmlDeviceGetUUID(const char *handle, char *uuid, unsigned size)
{
    if (size < UUID_TEXT_SIZE)
        return NVML_INSUFFICIENT_SIZE;
    machine_uuid_text((int)(handle - handles), uuid);
    return 0;
}

typedef struct {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[32];
} nvmlPciInfo_t;

int nvmlDeviceGetPciInfo_v3(const char *handle, nvmlPciInfo_t *pci)
{
    *pci = (nvmlPciInfo_t){.bus = FIRST_BUS + (unsigned)(handle - handles)};
    snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", pci->bus);
    return 0;
}

typedef struct {
    unsigned long long total, free, used;
} nvmlMemory_t;

/* GPU n has 80 GiB, of which n MiB are in use. */
int nvmlDeviceGetMemoryInfo(const char *handle, nvmlMemory_t *memory)
{
    memory->total = 80ULL << 30;
    memory->used = (unsigned long long)(handle - handles) << 20;
    memory->free = memory->total - memory->used;
    return 0;
}

int nvmlDeviceGetMigMode(const char *handle, unsigned *current, unsigned *pending)
{
    const char *sliced = getenv("FAKE_SLICED");

    if (!sliced)
        return NVML_NOT_SUPPORTED;
    *current = *pending = strtol(sliced, NULL, 10) == handle - handles;
    return 0;
}

#ifndef OLD_NVML
typedef struct {
    unsigned pid;
    unsigned long long usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
} nvmlProcessInfo_t;

int nvmlDeviceGetComputeRunningProcesses_v3(const char *handle, unsigned *count,
                                            nvmlProcessInfo_t *processes)
{
    unsigned room = *count;

    if (machine_switch_is("FAKE_NVML_FAULT", "not-supported"))
        return NVML_NOT_SUPPORTED;
    *count = 0;
    for (char *rest = getenv("FAKE_NVML_PROCESSES"); rest && *rest; rest += *rest == ',') {
        long gpu = strtol(rest, &rest, 10);
        unsigned pid = (unsigned)strtol(rest + 1, &rest, 10);

        if (gpu == handle - handles && (*count)++ < room)
            processes[*count - 1] = (nvmlProcessInfo_t){pid, 1 << 20, ~0U, ~0U};
    }
    return *count > room ? NVML_INSUFFICIENT_SIZE : 0;
}
#endif
