#include "registry/registry.h"

const struct vendor amd_vendor = {
    .name = "amd",
    .variables = {{.name = "HIP_VISIBLE_DEVICES"}, {.name = "CUDA_VISIBLE_DEVICES"}},
    .lower_variable = "ROCR_VISIBLE_DEVICES",
    .container_variables = {"AMD_VISIBLE_DEVICES"},
    .look_alikes = {"GPU_DEVICE_ORDINAL"},
    .apis = {&hip_api},
    .owns_shared_apis = true,
    .root_variable = "ROCM_PATH",
    .control_nodes = {"/dev/kfd"},
    .device_nodes = "/dev/dri/renderD*",
    .install_roots = {"/opt/rocm"},
    .management_tool = "rocm-smi",
};
