#include "registry/registry.h"

static const struct function functions[] = {
    {.name = "cudaGetErrorName", .role = ROLE_INERT},
    {.name = "cudaGetErrorString", .role = ROLE_INERT},
    {.name = "cudaCreateChannelDesc", .role = ROLE_INERT},
    {.name = "cudaRuntimeGetVersion", .role = ROLE_PASSIVE},
    {.name = "cudaDriverGetVersion", .role = ROLE_PASSIVE},
    {.name = "cudaGetDriverEntryPoint", .role = ROLE_LOOKUP},
    {.name = "cudaGetDriverEntryPointByVersion", .role = ROLE_LOOKUP},
    {.name = "cudaGetLastError", .role = ROLE_TAKE_ERROR},
    {.name = "cudaPeekAtLastError", .role = ROLE_PEEK_ERROR},
    {.name = "cudaGetDeviceProperties", .role = ROLE_QUERY, .ordinals = {TAKES(1)}},
    {.name = "cudaDeviceGetAttribute", .role = ROLE_QUERY, .ordinals = {TAKES(2)}},
    {.name = "cudaDeviceGetPCIBusId", .role = ROLE_QUERY, .ordinals = {TAKES(2)}},
    {.name = ""},
};

const struct api cuda_runtime_api = {
    .name = "CUDA runtime",
    .prefixes = {"cuda", "__cudaLaunch"},
    .libraries = {"libcudart.so", "libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"},
    .count_function = "cudaGetDeviceCount",
    .set_function = "cudaSetDevice",
    .get_function = "cudaGetDevice",
    .describe = {.pci_address = "cudaDeviceGetPCIBusId",
                 .properties = "cudaGetDeviceProperties",
                 .error_text = "cudaGetErrorString"},
    .functions = functions,
    .invalid_device = 101,
    .no_device = 100,
};
