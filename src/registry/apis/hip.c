/*
 * AMD's HIP runtime, which Hygon's derives from. Known gaps in renumbering, all of HIP 7:
 * hipExtMemcpyBatchAsync, hipKernelSetCacheConfig and hipDevResource.
 */
#include "registry/apis/cuda_family.h"

/* New in HIP 5.3, which also reordered hipMemAllocationProp. */
#define SINCE_5_3 "hipDeviceSetLimit"

static const struct function functions[] = {
    /* Texts, descriptors, and what profilers call as they load. */
    CALL("hipGetErrorName", INERT),
    CALL("hipGetErrorString", INERT),
    CALL("hipDrvGetErrorName", INERT),
    CALL("hipDrvGetErrorString", INERT),
    CALL("hipApiName", INERT),
    CALL("hipGetCmdName", INERT),
    CALL("hipKernelNameRef", INERT),
    CALL("hipKernelNameRefByPtr", INERT),
    CALL("hipCreateChannelDesc", INERT),
    CALL("hipInitActivityCallback", INERT),
    CALL("hipEnableActivityCallback", INERT),
    CALL("hipRegisterActivityCallback", INERT),
    CALL("hipRemoveActivityCallback", INERT),
    CALL("hipRegisterApiCallback", INERT),
    CALL("hipRemoveApiCallback", INERT),
    CALL("hipRegisterTracerCallback", INERT),

    /* What the compiler emits. Managed variables, or HIP_ENABLE_DEFERRED_LOADING=0, initialise. */
    CALL("__hipRegisterFatBinary", PASSIVE),
    CALL("__hipRegisterManagedVar", PASSIVE),
    {.name = "__hipRegisterFunction", .role = ROLE_PASSIVE, .argument_count = 10},
    CALL("__hipRegisterVar", INERT),
    CALL("__hipRegisterSurface", INERT),
    CALL("__hipRegisterTexture", INERT),
    CALL("__hipUnregisterFatBinary", INERT),
    CALL("__hipPopCallConfiguration", INERT),
    CALL("__hipGetPCH", INERT),

    /* The run-time compiler has its own error codes, and works on a machine with no device. */
    CALL("hiprtcVersion", PASSIVE),
    CALL("hiprtcCreateProgram", PASSIVE),
    CALL("hiprtcCompileProgram", PASSIVE),
    CALL("hiprtcLinkCreate", PASSIVE),
    CALL("hiprtcLinkComplete", PASSIVE),
    CALL("hiprtcGetErrorString", INERT),
    CALL("hiprtcDestroyProgram", INERT),
    CALL("hiprtcAddNameExpression", INERT),
    CALL("hiprtcGetLoweredName", INERT),
    CALL("hiprtcGetProgramLog", INERT),
    CALL("hiprtcGetProgramLogSize", INERT),
    CALL("hiprtcGetCode", INERT),
    CALL("hiprtcGetCodeSize", INERT),
    CALL("hiprtcGetBitcode", INERT),
    CALL("hiprtcGetBitcodeSize", INERT),
    CALL("hiprtcLinkAddData", INERT),
    CALL("hiprtcLinkAddFile", INERT),
    CALL("hiprtcLinkDestroy", INERT),

    /* Versions, lookups and errors. */
    CALL("hipRuntimeGetVersion", PASSIVE),
    CALL("hipDriverGetVersion", PASSIVE),
    CALL("hipExtEnableLogging", PASSIVE),
    CALL("hipExtDisableLogging", PASSIVE),
    CALL("hipExtSetLoggingParams", PASSIVE),
    CALL("hipGetProcAddress", LOOKUP),
    CALL("hipGetDriverEntryPoint", LOOKUP),
    CALL("hipGetLastError", TAKE_ERROR),
    CALL("hipExtGetLastError", TAKE_ERROR),
    CALL("hipPeekAtLastError", PEEK_ERROR),

    /* Devices. */
    CALL("hipDeviceGet", QUERY, GIVES(0), TAKES(1)),
    CALL("hipDeviceGetByPCIBusId", QUERY, FINDS(0)),
    CALL("hipChooseDevice", QUERY, GIVES(0)),
    CALL("hipInitDevice", QUERY, TAKES(0)),
    CALL("hipGetDeviceProperties", QUERY, TAKES(1)),
    CALL("hipDeviceGetUuid", QUERY, TAKES(1)),
    CALL("hipDeviceTotalMem", QUERY, TAKES(1)),
    CALL("hipDeviceGetName", QUERY, TAKES(2)),
    CALL("hipDeviceGetPCIBusId", QUERY, TAKES(2)),
    CALL("hipDeviceGetAttribute", QUERY, TAKES(2)),
    CALL("hipDeviceGetLuid", QUERY, TAKES(2)),
    CALL("hipDeviceComputeCapability", QUERY, TAKES(2)),
    CALL("hipDeviceGetTexture1DLinearMaxWidth", QUERY, TAKES(2)),
    CALL("hipGLGetDevices", USES, FINDS_LIST(1, 0, 2)),
    CALL("hipSetValidDevices", PREFER, READS_MANY(0, ORDINAL, 1)),

    /* Contexts. Unlike CUDA's, a new one does not become current. */
    CALL("hipCtxCreate", QUERY, TAKES(2)),
    CALL("hipCtxDestroy", QUERY),
    CALL("hipCtxSetCurrent", SET_CONTEXT),
    CALL("hipCtxPushCurrent", PUSH),
    CALL("hipCtxPopCurrent", POP),
    CALL("hipCtxGetCurrent", GET_CONTEXT),
    CALL("hipCtxGetDevice", GET_CONTEXT, GIVES(0)),
    CALL("hipDevicePrimaryCtxRetain", QUERY, TAKES(1)),
    CALL("hipDevicePrimaryCtxRelease", QUERY, TAKES(0)),
    CALL("hipDevicePrimaryCtxReset", QUERY, TAKES(0)),
    CALL("hipDevicePrimaryCtxGetState", QUERY, TAKES(0)),
    CALL("hipDevicePrimaryCtxSetFlags", QUERY, TAKES(0)),
    CALL("hipDeviceGetDevResource", QUERY, TAKES(0)),
    CALL("hipDeviceGetExecutionCtx", QUERY, TAKES(1)),
    CALL("hipGreenCtxCreate", QUERY, TAKES(2)),
    CALL("hipExecutionCtxGetDevice", QUERY, GIVES(0)),

    /* A device is opened by its first memory, queue or code. The null stream is a queue too. */
    OPENS("hipMalloc", USES),
    OPENS("hipMallocAsync", USES),
    OPENS("hipMallocManaged", USES),
    OPENS("hipMallocPitch", USES),
    OPENS("hipMalloc3D", USES),
    OPENS("hipMallocArray", USES),
    OPENS("hipMalloc3DArray", USES),
    OPENS("hipMemAllocPitch", USES),
    OPENS("hipExtMallocWithFlags", USES),
    OPENS("hipArrayCreate", USES),
    OPENS("hipArray3DCreate", USES),
    OPENS("hipStreamCreate", USES),
    OPENS("hipStreamCreateWithFlags", USES),
    OPENS("hipStreamCreateWithPriority", USES),
    OPENS("hipExtStreamCreateWithCUMask", USES),
    OPENS("hipModuleLoad", USES),
    OPENS("hipModuleLoadData", USES),
    OPENS("hipModuleLoadDataEx", USES),
    OPENS("hipLaunchKernel", USES),
    OPENS("hipModuleLaunchKernel", USES),
    OPENS("hipMemcpy", USES),
    OPENS("hipMemset", USES),
    OPENS("hipDeviceSynchronize", USES),

    /* Streams and kernels. The null stream is the current device's. */
    CALL("hipStreamGetDevice", USES, GIVES(1)),
    CALL("hipGetStreamDeviceId", USES, RETURNS_ORDINAL),
    CALL("hipThreadExchangeStreamCaptureMode", QUERY),
    CALL("hipProfilerStart", QUERY),
    CALL("hipProfilerStop", QUERY),
    CALL("hipKernelGetAttribute", QUERY, TAKES(3)),
    CALL("hipKernelSetAttribute", QUERY, TAKES(3)),
    CALL("hipKernelSetAttributeForDevice", QUERY, TAKES(3)),

    /* Peers and copies. */
    CALL("hipExtGetLinkTypeAndHopCount", QUERY, TAKES(0), TAKES(1)),
    CALL("hipDeviceEnablePeerAccess", USES, TAKES(0)),
    CALL("hipDeviceDisablePeerAccess", USES, TAKES(0)),
    CALL("hipMemcpyPeer", USES, TAKES(1), TAKES(3)),
    CALL("hipMemcpyPeerAsync", USES, TAKES(1), TAKES(3)),
    CALL("hipMemcpy3DPeer", USES, READS(0, PEER_COPY)),
    CALL("hipMemcpy3DPeerAsync", USES, READS(0, PEER_COPY)),

    /* Pointers and managed memory. */
    CALL("hipPointerGetAttributes", QUERY, FILLS(0, POINTER_ATTRIBUTES)),
    CALL("hipPointerGetAttribute", QUERY, ANSWERS(0, POINTER, 1, NO_ARGUMENT)),
    CALL("hipDrvPointerGetAttributes", QUERY, ANSWERS_MANY(2, POINTER, 1, NO_ARGUMENT, 0)),
    CALL("hipMemPrefetchAsync", USES, TAKES(2)),
    CALL("hipMemPrefetchAsync_v2", USES, TAKES_LOCATION(2)),
    CALL("hipMemAdvise", USES, TAKES(3)),
    CALL("hipMemAdvise_v2", USES, TAKES_LOCATION(3)),
    {.name = "hipDrvMemDiscardAndPrefetchBatchAsync",
     .argument_count = 8,
     .ordinals = {READS_MANY(3, LOCATION, 5)}},

    /* Virtual memory. */
    {.name = "hipMemCreate", .ordinals = {READS(2, EARLY_ALLOCATION)}, .revised_by = SINCE_5_3},
    CALL("hipMemCreate", USES, READS(2, ALLOCATION)),
    {.name = "hipMemGetAllocationGranularity",
     .role = ROLE_QUERY,
     .ordinals = {READS(1, EARLY_ALLOCATION)},
     .revised_by = SINCE_5_3},
    CALL("hipMemGetAllocationGranularity", QUERY, READS(1, ALLOCATION)),
    {.name = "hipMemGetAllocationPropertiesFromHandle",
     .role = ROLE_QUERY,
     .ordinals = {FILLS(0, EARLY_ALLOCATION)},
     .revised_by = SINCE_5_3},
    CALL("hipMemGetAllocationPropertiesFromHandle", QUERY, FILLS(0, ALLOCATION)),
    CALL("hipMemGetAccess", USES, READS(1, LOCATION)),
    CALL("hipMemSetAccess", USES, READS_MANY(2, ACCESS, 3)),
    CALL("hipMemMapArrayAsync", USES, READS_MANY(0, HIP_ARRAY_MAP, 1)),
    CALL("hipMipmappedArrayGetMemoryRequirements", QUERY, TAKES(2)),

    /* Graphs. */
    CALL("hipGraphAddNode", USES, READS(4, GRAPH_NODE)),

    CUDA_FAMILY_CALLS("hip"),
    NO_MORE_CALLS,
};

const struct interface hip_api = {
    .name = "HIP",
    .prefixes = {"hip", "hiprtc", "__hip", "_Z24hip"},
    .libraries = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                  "libgalaxyhip.so.5"},
    .count_function = "hipGetDeviceCount",
    .set_function = "hipSetDevice",
    .get_function = "hipGetDevice",
    .init_function = "hipInit",
    .companions =
        {
            {.entry_point = "hsa_init", .file = "libhsa-runtime64"},
            /* AMD's OpenCL, which is built from the same code. */
            {.entry_point = OPENCL_ENTRY_POINT, .file = "libamdocl"},
        },
    .describe =
        {
            .name = "hipDeviceGetName",
            .uuid = "hipDeviceGetUuid",
            .pci_address = "hipDeviceGetPCIBusId",
            .error_text = "hipGetErrorString",
            .uuid_is_text = true,
        },
    .functions = functions,
    .ordinals_complete = true,
    .invalid_device = 101,
    .no_device = 100,
    .selection_is_free = true,
    .only_marked_calls_open = true,
    .crashes_without_device = true,
};
