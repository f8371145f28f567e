/* TsingMicro's runtime. Its error codes are invented, within the ranges that are public. */
#include <stdint.h>

#include "devices.h"

const struct traits traits = {
    .model = "TsingMicro stand-in",
    .variables = {"TXDA_VISIBLE_DEVICES"},
    .invalid_device = 0x46000001,
    .no_device = 0x43000001,
    .broken = 0x43000003,
};

int txGetDeviceCount(uint32_t *count)
{
    return STARTED(machine_count((int *)count));
}

int txSetDevice(uint32_t ordinal)
{
    return devices_select((int)ordinal);
}

int txGetDevice(uint32_t *ordinal)
{
    return devices_current((int *)ordinal);
}

int txMalloc(void **memory, uint64_t size)
{
    (void)size;
    return devices_allocate(memory);
}

int txGetDeviceProperty(uint32_t ordinal, char name[NAME_SIZE])
{
    return STARTED(machine_name((int)ordinal, name, NAME_SIZE));
}

int txGetDeviceByPCIBusId(uint32_t *ordinal, const char *address)
{
    return STARTED(machine_find(address, (int *)ordinal));
}

const char *txGetErrorString(int error)
{
    return devices_error_text(error);
}
