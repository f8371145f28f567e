/*
 * Shorthand for the entries of the registry. To add a vendor, say Acme:
 *
 * 1. Write vendors/acme.c; registry.h explains each field. For a runtime that copies CUDA under
 *    another prefix, start from vendors/sunrise.c. A function without a row is taken to use the
 *    thread's device and to return an error code, so give a row to each that carries an ordinal,
 *    needs no device, or returns anything else. A vendor that ships CUDA's or HIP's own names lists
 *    those interfaces, and adds `path_markers`, as vendors/hygon.c does.
 * 2. Add 'acme' to the list in meson.build.
 * 3. Add a stand-in: a row in test/fakes/standins/meson.build, and one in STANDINS beside it. The
 *    scenarios of test/e2e/shim/test_vendor*.py then run on it.
 * 4. Add its row to docs/vendors.md. `meson test -C build registry` prints the start of it.
 *
 * If the runtime needs a behaviour that no field describes, add a field named for the behaviour.
 */
#pragma once

#include "registry/registry.h"

// clang-format off
/** A function, its role, and the arguments that carry ordinals. */
#define CALL(symbol, kind, ...) {.name = {symbol}, .role = ROLE_##kind, .ordinals = {__VA_ARGS__}}

/** As CALL(), for a function that takes memory on a device: see `opens_device`. */
#define OPENS(symbol, kind, ...) \
    {.name = {symbol}, .role = ROLE_##kind, .opens_device = true, .ordinals = {__VA_ARGS__}}

/** As CALL(), for a function with more than six arguments. @p count is their number. */
#define LONG_CALL(symbol, count, kind, ...) \
    {.name = {symbol}, .role = ROLE_##kind, .argument_count = (count), .ordinals = {__VA_ARGS__}}

/** As CALL(), for a function's old signature. The next row applies if @p marker is defined. */
#define OLD_CALL(symbol, marker, kind, ...) \
    {.name = {symbol}, .role = ROLE_##kind, .ordinals = {__VA_ARGS__}, .revised_by = {marker}}

/** The row that ends a table. */
#define NO_MORE_CALLS CALL("", USES)

/* The ordinals of a row. `index` is the number of the argument, from 0. See enum carrier. */
#define TAKES(index) {.carrier = CARRIES_VALUE, .argument = (index)}
#define GIVES(index) {.carrier = CARRIES_RESULT, .argument = (index)}
#define FINDS(index) {.carrier = CARRIES_FOUND, .argument = (index)}
#define FINDS_LIST(index, found, room) \
    {.carrier = CARRIES_FOUND_LIST, .argument = (index), .count = (found), .size = (room)}
/** If @p room is NO_ARGUMENT, the program's list has room for as many devices as it counted. */
#define LISTS_ALL(index, room) {.carrier = CARRIES_ALL, .argument = (index), .size = (room)}
#define RETURNS_ORDINAL {.carrier = CARRIES_RETURN}
#define TAKES_LOCATION(index) {.carrier = CARRIES_LOCATION, .argument = (index)}
#define READS_MANY(index, layout, length) \
    {.carrier = CARRIES_INPUT, .argument = (index), .shape = LAYOUT_##layout, .count = (length)}
#define READS(index, layout) READS_MANY(index, layout, NO_ARGUMENT)
#define FILLS(index, layout) \
    {.carrier = CARRIES_OUTPUT, .argument = (index), .shape = LAYOUT_##layout}
/** With a @p length, the arguments @p index, @p which and @p bytes are arrays of that length. */
#define ANSWERS_MANY(index, family, which, bytes, length)                                \
    {.carrier = CARRIES_ATTRIBUTE, .argument = (index), .shape = ATTRIBUTES_OF_##family, \
     .selector = (which), .size = (bytes), .count = (length)}
#define ANSWERS(index, family, which, bytes) ANSWERS_MANY(index, family, which, bytes, NO_ARGUMENT)

/** The rows that the CUDA driver, the CUDA runtime and all their copies share, under prefix @p p. */
#define CUDA_COMMON_CALLS(p)                                    \
    CALL(p "DriverGetVersion", PASSIVE),                        \
    CALL(p "DeviceGetByPCIBusId", QUERY, FINDS(0)),             \
    CALL(p "DeviceGetPCIBusId", QUERY, TAKES(2)),               \
    CALL(p "DeviceGetAttribute", QUERY, TAKES(2)),              \
    CALL(p "DeviceCanAccessPeer", QUERY, TAKES(1), TAKES(2)),   \
    CALL(p "DeviceGetP2PAttribute", QUERY, TAKES(2), TAKES(3)), \
    CALL(p "DeviceGetDefaultMemPool", QUERY, TAKES(1)),         \
    CALL(p "DeviceGetMemPool", QUERY, TAKES(1)),                \
    CALL(p "DeviceSetMemPool", QUERY, TAKES(0)),                \
    CALL(p "DeviceGraphMemTrim", QUERY, TAKES(0)),              \
    CALL(p "DeviceGetGraphMemAttribute", QUERY, TAKES(0)),      \
    CALL(p "DeviceSetGraphMemAttribute", QUERY, TAKES(0)),      \
    CALL(p "StreamGetDevice", USES, GIVES(1)),                  \
    CALL(p "MemPrefetchAsync_v2", USES, TAKES_LOCATION(2)),     \
    CALL(p "MemAdvise_v2", USES, TAKES_LOCATION(3))

/** The CUDA driver's rows that HIP and the other copies of CUDA have too. */
#define CUDA_DRIVER_CALLS(p)                             \
    CALL(p "GetErrorName", INERT),                       \
    CALL(p "GetErrorString", INERT),                     \
    CALL(p "GetProcAddress", LOOKUP),                    \
    CALL(p "DeviceGet", QUERY, GIVES(0), TAKES(1)),      \
    CALL(p "DeviceGetUuid", QUERY, TAKES(1)),            \
    CALL(p "DeviceTotalMem", QUERY, TAKES(1)),           \
    CALL(p "DeviceGetName", QUERY, TAKES(2)),            \
    CALL(p "DeviceComputeCapability", QUERY, TAKES(2)),  \
    CALL(p "DevicePrimaryCtxGetState", QUERY, TAKES(0)), \
    CALL(p "DevicePrimaryCtxSetFlags", QUERY, TAKES(0)), \
    CALL(p "CtxSetCurrent", SET_CONTEXT),                \
    CALL(p "CtxPushCurrent", PUSH),                      \
    CALL(p "CtxPopCurrent", POP),                        \
    CALL(p "CtxGetCurrent", GET_CONTEXT),                \
    CALL(p "CtxGetDevice", GET_CONTEXT, GIVES(0))

/** The CUDA runtime's rows that HIP and the other copies of CUDA have too. */
#define CUDA_RUNTIME_CALLS(p)                            \
    CALL(p "CreateChannelDesc", INERT),                  \
    CALL(p "RuntimeGetVersion", PASSIVE),                \
    CALL(p "GetLastError", TAKE_ERROR),                  \
    CALL(p "PeekAtLastError", PEEK_ERROR),               \
    CALL(p "ChooseDevice", QUERY, GIVES(0)),             \
    CALL(p "GetDeviceProperties", QUERY, TAKES(1)),      \
    CALL(p "DeviceEnablePeerAccess", USES, TAKES(0)),    \
    CALL(p "DeviceDisablePeerAccess", USES, TAKES(0)),   \
    CALL(p "MemcpyPeer", USES, TAKES(1), TAKES(3)),      \
    CALL(p "MemcpyPeerAsync", USES, TAKES(1), TAKES(3)), \
    CALL(p "PointerGetAttributes", QUERY, FILLS(0, POINTER_ATTRIBUTES))

/** All the rows that HIP shares with the other copies of CUDA. */
#define HIP_CALLS(p)                                    \
    CUDA_COMMON_CALLS(p),                               \
    CUDA_DRIVER_CALLS(p),                               \
    CUDA_RUNTIME_CALLS(p),                              \
    CALL(p "ApiName", INERT),                           \
    CALL(p "KernelNameRef", INERT),                     \
    CALL(p "KernelNameRefByPtr", INERT),                \
    CALL(p "InitDevice", QUERY, TAKES(0)),              \
    CALL(p "DevicePrimaryCtxRetain", QUERY, TAKES(1)),  \
    CALL(p "DevicePrimaryCtxRelease", QUERY, TAKES(0)), \
    CALL(p "DevicePrimaryCtxReset", QUERY, TAKES(0))

/**
 * The rows of an interface that copies the CUDA or HIP runtime under the prefix @p p. No vendor has
 * all of them, and a row for an absent function does nothing.
 */
#define CUDA_LIKE_CALLS(p)                      \
    CUDA_LIKE_STABLE_CALLS(p),                  \
    CALL(p "MemPrefetchAsync", USES, TAKES(2)), \
    CALL(p "MemAdvise", USES, TAKES(3))

/** CUDA_LIKE_CALLS() without the two functions whose arguments changed in CUDA 13. */
#define CUDA_LIKE_STABLE_CALLS(p)                                      \
    HIP_CALLS(p),                                                      \
    CALL(p "GetExportTable", PASSIVE),                                 \
    CALL(p "GetDriverEntryPoint", PASSIVE),                            \
    CALL(p "GetDriverEntryPointByVersion", PASSIVE),                   \
    CALL(p "SetValidDevices", SET_CONTEXT, READS_MANY(0, ORDINAL, 1)), \
    CALL(p "CtxCreate", SET_CONTEXT, TAKES(2))
// clang-format on

/** The fields of a `struct interface` that copies the CUDA runtime under the prefix @p p. */
#define CUDA_LIKE_API(p)                                                                       \
    .prefixes[0] = p, .count_function = p "GetDeviceCount", .set_function = p "SetDevice",     \
    .get_function = p "GetDevice", .describe.pci_address = p "DeviceGetPCIBusId",              \
    .describe.properties = p "GetDeviceProperties", .describe.error_text = p "GetErrorString", \
    .invalid_device = 101, .no_device = 100

/** How Ray hands out devices of a vendor whose mask it writes to @p variable. */
#define RAY_RESOURCE(key, variable)                                          \
    .framework.ray_device_key = (key), .framework.ray_variable = (variable), \
    .framework.ray_noset = "RAY_EXPERIMENTAL_NOSET_" variable

/** What PyTorch calls a device that it drives as if it were NVIDIA's. */
#define TORCH_CUDA .framework.device_type = "cuda", .framework.dispatch_key = "CUDA"

#define VLLM_GPU_WORKER "vllm.v1.worker.gpu_worker.Worker"
