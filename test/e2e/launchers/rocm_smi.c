/* As much of ROCm's management library as Ray needs to take a node for an AMD one with 8 GPUs. */
#include <stdint.h>

int rsmi_init(uint64_t flags)
{
    (void)flags;
    return 0;
}

int rsmi_shut_down(void)
{
    return 0;
}

int rsmi_num_monitor_devices(uint32_t *count)
{
    *count = 8;
    return 0;
}
