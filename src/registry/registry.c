/* The list of vendors, and the two entries that stand for no vendor. */
#include "registry/rows.h"
#include "registry/vendor_list.h"

#define VENDOR(name) extern const struct vendor name##_vendor;
VENDORS
#undef VENDOR

#define VENDOR(name) &name##_vendor,
const struct vendor *const registry_vendors[] = {VENDORS NULL};

const char registry_names[] = VENDOR_NAMES;

_Static_assert(LENGTH(registry_vendors) <= VENDOR_LIMIT, "a set of vendors is one 32-bit word");

const struct vendor unknown_vendor = {
    .name = "unknown",
    .variables = {{.name = "CUDA_VISIBLE_DEVICES"}},
    .framework.device_name = "UNKNOWN",
    TORCH_CUDA,
    .framework.communication_backend = "nccl",
    RAY_RESOURCE("GPU", "CUDA_VISIBLE_DEVICES"),
    .framework.vllm_worker = VLLM_GPU_WORKER,
    .framework.custom_variables = "TORCHINDUCTOR_COMPILE_THREADS=2"
                                  " HGGC_ENABLE_KERNEL_COPY=0 NCCL_PF_U2MM_HOST=0",
    .framework.vllm_variables = "PYTORCH_CUDA_ALLOC_CONF=",
};

const struct vendor cpu_vendor = {
    .name = "cpu",
    .framework.device_name = "CPU",
    .framework.device_type = "cpu",
    .framework.dispatch_key = "CPU",
    .framework.communication_backend = "gloo",
    .framework.ray_device_key = "CPU",
    .framework.vllm_variables = "PYTORCH_CUDA_ALLOC_CONF=",
};
