/* Kunlunxin's native interface. */
#include <stdint.h>

#include "devices.h"

const struct traits traits = {
    .variables = {"CUDA_VISIBLE_DEVICES"},
    .invalid_device = 701,
    .no_device = 703,
    .broken = 999,
};

int xpu_device_count(int *count)
{
    return STARTED(machine_count(count));
}

int xpu_device_list(int *ordinals)
{
    int count = 0;
    int error = STARTED(machine_count(&count));
    for (int ordinal = 0; ordinal < count; ordinal++)
        ordinals[ordinal] = ordinal;
    return error;
}

int xpu_set_device(int ordinal)
{
    return devices_select(ordinal);
}

int xpu_current_device(int *ordinal)
{
    return devices_current(ordinal);
}

int xpu_malloc(void **memory, uint64_t size, int kind)
{
    (void)size, (void)kind;
    return devices_allocate(memory);
}

/* Every attribute is the physical index. */
int xpu_device_get_attr(uint64_t *value, int attribute, int ordinal)
{
    (void)attribute;
    int physical = 0;
    int error = STARTED(machine_physical(ordinal, &physical));
    *value = physical;
    return error;
}

const char *xpu_strerror(int error)
{
    return devices_error_text(error);
}
