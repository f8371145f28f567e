#include "registry/registry.h"

static const struct function functions[] = {
    {.name = "cuGetErrorName", .role = ROLE_INERT},
    {.name = "cuGetErrorString", .role = ROLE_INERT},
    {.name = "cuDriverGetVersion", .role = ROLE_PASSIVE},
    {.name = "cuGetExportTable", .role = ROLE_PASSIVE},
    {.name = "cuGetProcAddress", .role = ROLE_LOOKUP},
    {.name = "cuDeviceGet", .role = ROLE_QUERY, .ordinals = {GIVES(0), TAKES(1)}},
    {.name = "cuDeviceGetName", .role = ROLE_QUERY, .ordinals = {TAKES(2)}},
    {.name = "cuDeviceGetUuid", .role = ROLE_QUERY, .ordinals = {TAKES(1)}},
    {.name = "cuDeviceGetAttribute", .role = ROLE_QUERY, .ordinals = {TAKES(2)}},
    {.name = "cuDeviceGetPCIBusId", .role = ROLE_QUERY, .ordinals = {TAKES(2)}},
    {.name = "cuDevicePrimaryCtxRetain", .role = ROLE_QUERY, .ordinals = {TAKES(1)}},
    {.name = "cuDevicePrimaryCtxRelease", .role = ROLE_QUERY, .ordinals = {TAKES(0)}},
    {.name = "cuDevicePrimaryCtxGetState", .role = ROLE_QUERY, .ordinals = {TAKES(0)}},
    {.name = "cuDevicePrimaryCtxReset", .role = ROLE_RESET, .ordinals = {TAKES(0)}},
    {.name = "cuCtxCreate", .role = ROLE_SET_CONTEXT, .ordinals = {TAKES(2)}},
    {.name = "cuCtxCreate_v3", .role = ROLE_SET_CONTEXT, .ordinals = {TAKES(4)}},
    {.name = "cuCtxCreate_v4", .role = ROLE_SET_CONTEXT, .ordinals = {TAKES(3)}},
    {.name = "cuCtxDestroy", .role = ROLE_SET_CONTEXT},
    {.name = "cuCtxSetCurrent", .role = ROLE_SET_CONTEXT},
    {.name = "cuCtxPushCurrent", .role = ROLE_SET_CONTEXT},
    {.name = "cuCtxPopCurrent", .role = ROLE_SET_CONTEXT},
    {.name = "cuCtxGetCurrent", .role = ROLE_GET_CONTEXT},
    {.name = "cuCtxGetDevice", .role = ROLE_GET_CONTEXT, .ordinals = {GIVES(0)}},
    {.name = ""},
};

static const struct context_calls contexts = {
    .set_current = "cuCtxSetCurrent",
    .push_current = "cuCtxPushCurrent_v2",
    .primary_retain = "cuDevicePrimaryCtxRetain",
    .primary_release = "cuDevicePrimaryCtxRelease_v2",
    .primary_state = "cuDevicePrimaryCtxGetState",
};

const struct api cuda_driver_api = {
    .name = "CUDA driver",
    .prefixes = {"cu"},
    .libraries = {"libcuda.so.1", "libcuda.so"},
    .count_function = "cuDeviceGetCount",
    .init_function = "cuInit",
    .contexts = &contexts,
    .describe = {.name = "cuDeviceGetName",
                 .uuid = "cuDeviceGetUuid",
                 .pci_address = "cuDeviceGetPCIBusId"},
    .functions = functions,
    .invalid_device = 101,
    .no_device = 100,
    .not_initialised = 3,
};
