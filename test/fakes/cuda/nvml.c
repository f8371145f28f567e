/* The stand-in NVML. Like the real one, it ignores the mask and leaves the driver alone. */
#include <stdio.h>

#include "../machine/machine.h"

enum {
    NVML_INVALID_ARGUMENT = 2,
    NVML_INSUFFICIENT_SIZE = 7,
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
    return 0;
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
