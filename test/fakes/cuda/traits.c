/* How NVIDIA's driver reads its mask. The stand-in driver and NVML both link this. */
#include "../machine/machine.h"
#include "cuda_calls.h"

const struct traits traits = {
    .model = "NVIDIA Stand-in",
    .variables = {"CUDA_VISIBLE_DEVICES"},
    .order_variable = "CUDA_DEVICE_ORDER",
    .invalid_device = CUDA_INVALID_DEVICE,
    .no_device = CUDA_NO_DEVICE,
    .broken = CUDA_UNKNOWN,
    .stray_text = READS_LIKE_STRTOUL,
    .repeat = IS_AN_INVALID_DEVICE,
    .knows_uuids = true,
};
