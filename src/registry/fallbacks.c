/* The two entries that stand for no vendor. */
#include "registry/rows.h"

const struct vendor unknown_vendor = {
    .name = "unknown",
    .variables = {{.name = "CUDA_VISIBLE_DEVICES"}},
    .framework =
        {
            .device_name = "UNKNOWN",
            TORCH_CUDA,
            .communication_backend = "nccl",
            RAY_RESOURCE("GPU", "CUDA_VISIBLE_DEVICES"),
            .vllm_worker = VLLM_GPU_WORKER,
            .custom_variables = "TORCHINDUCTOR_COMPILE_THREADS=2"
                                " HGGC_ENABLE_KERNEL_COPY=0 NCCL_PF_U2MM_HOST=0",
            .vllm_variables = "PYTORCH_CUDA_ALLOC_CONF=",
        },
};

const struct vendor cpu_vendor = {
    .name = "cpu",
    .framework =
        {
            .device_name = "CPU",
            .device_type = "cpu",
            .dispatch_key = "CPU",
            .communication_backend = "gloo",
            .ray_device_key = "CPU",
            .vllm_variables = "PYTORCH_CUDA_ALLOC_CONF=",
        },
};
