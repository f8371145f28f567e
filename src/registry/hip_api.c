#include "registry/registry.h"

static const struct function functions[] = {
    {.name = "hipGetErrorString", .role = ROLE_INERT},
    {.name = "hipRuntimeGetVersion", .role = ROLE_PASSIVE},
    {.name = "hipGetLastError", .role = ROLE_TAKE_ERROR},
    {.name = "hipPeekAtLastError", .role = ROLE_PEEK_ERROR},
    {.name = "hipDeviceGetPCIBusId", .role = ROLE_QUERY, .ordinals = {TAKES(2)}},
    {.name = ""},
};

const struct api hip_api = {
    .name = "HIP",
    .prefixes = {"hip", "_Z24hip", "__hipRegisterFatBinary", "__hipRegisterManagedVar"},
    .libraries = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                  "libgalaxyhip.so.5"},
    .count_function = "hipGetDeviceCount",
    .set_function = "hipSetDevice",
    .get_function = "hipGetDevice",
    .init_function = "hipInit",
    .companion_symbol = "hsa_init",
    .describe = {.name = "hipDeviceGetName",
                 .uuid = "hipDeviceGetUuid",
                 .pci_address = "hipDeviceGetPCIBusId",
                 .error_text = "hipGetErrorString",
                 .uuid_is_text = true},
    .functions = functions,
    .invalid_device = 101,
    .no_device = 100,
    .selection_is_free = true,
    .crashes_without_device = true,
};
