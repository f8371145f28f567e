/*
 * AMD's HIP runtime, which Hygon's derives from. Known gaps in renumbering, all of HIP 7:
 * hipExtMemcpyBatchAsync, hipKernelSetCacheConfig and hipDevResource.
 */
#include "registry/apis/cuda_family.h"

/* A function that is new in HIP 5.3, the release that reordered hipMemAllocationProp. */
#define SINCE_5_3 "hipDeviceSetLimit"

static const struct function functions[] = {
    HIP_CALLS("hip"),
    CUDA_FAMILY_CALLS("hip"),

    /* Error strings, names, and what profilers call as they load. */
    CALL("hipDrvGetErrorName", INERT),
    CALL("hipDrvGetErrorString", INERT),
    CALL("hipGetCmdName", INERT),
    CALL("hipInitActivityCallback", INERT),
    CALL("hipEnableActivityCallback", INERT),
    CALL("hipRegisterActivityCallback", INERT),
    CALL("hipRemoveActivityCallback", INERT),
    CALL("hipRegisterApiCallback", INERT),
    CALL("hipRemoveApiCallback", INERT),
    CALL("hipRegisterTracerCallback", INERT),

    /*
     * The calls that the compiler emits. The PASSIVE ones initialise HIP if the program has managed
     * variables, or if HIP_ENABLE_DEFERRED_LOADING=0 is set.
     */
    CALL("__hipRegisterFatBinary", PASSIVE),
    CALL("__hipRegisterManagedVar", PASSIVE),
    LONG_CALL("__hipRegisterFunction", 10, PASSIVE),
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

    /* Logging, lookups and errors. */
    CALL("hipExtEnableLogging", PASSIVE),
    CALL("hipExtDisableLogging", PASSIVE),
    CALL("hipExtSetLoggingParams", PASSIVE),
    CALL("hipGetDriverEntryPoint", LOOKUP),
    CALL("hipExtGetLastError", TAKE_ERROR),

    /* Devices. */
    CALL("hipDeviceGetLuid", QUERY, TAKES(2)),
    CALL("hipDeviceGetTexture1DLinearMaxWidth", QUERY, TAKES(2)),
    CALL("hipGLGetDevices", USES, FINDS_LIST(1, 0, 2)),
    CALL("hipSetValidDevices", PREFER, READS_MANY(0, ORDINAL, 1)),

    /* Contexts. Unlike CUDA's, a new one does not become current. */
    CALL("hipCtxCreate", QUERY, TAKES(2)),
    CALL("hipCtxDestroy", QUERY),
    CALL("hipDeviceGetDevResource", QUERY, TAKES(0)),
    CALL("hipDeviceGetExecutionCtx", QUERY, TAKES(1)),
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
    CALL("hipGetStreamDeviceId", USES, RETURNS_ORDINAL),
    CALL("hipProfilerStart", QUERY),
    CALL("hipProfilerStop", QUERY),
    CALL("hipKernelGetAttribute", QUERY, TAKES(3)),
    CALL("hipKernelSetAttribute", QUERY, TAKES(3)),
    CALL("hipKernelSetAttributeForDevice", QUERY, TAKES(3)),

    /* Peers and copies. */
    CALL("hipExtGetLinkTypeAndHopCount", QUERY, TAKES(0), TAKES(1)),
    CALL("hipMemcpy3DPeer", USES, READS(0, PEER_COPY)),
    CALL("hipMemcpy3DPeerAsync", USES, READS(0, PEER_COPY)),

    /* Pointers and managed memory. */
    CALL("hipPointerGetAttribute", QUERY, ANSWERS(0, POINTER, 1, NO_ARGUMENT)),
    CALL("hipDrvPointerGetAttributes", QUERY, ANSWERS_MANY(2, POINTER, 1, NO_ARGUMENT, 0)),
    CALL("hipMemPrefetchAsync", USES, TAKES(2)),
    CALL("hipMemAdvise", USES, TAKES(3)),
    LONG_CALL("hipDrvMemDiscardAndPrefetchBatchAsync", 8, USES, READS_MANY(3, LOCATION, 5)),

    /* Virtual memory. */
    OLD_CALL("hipMemCreate", SINCE_5_3, USES, READS(2, EARLY_ALLOCATION)),
    CALL("hipMemCreate", USES, READS(2, ALLOCATION)),
    OLD_CALL("hipMemGetAllocationGranularity", SINCE_5_3, QUERY, READS(1, EARLY_ALLOCATION)),
    CALL("hipMemGetAllocationGranularity", QUERY, READS(1, ALLOCATION)),
    OLD_CALL("hipMemGetAllocationPropertiesFromHandle", SINCE_5_3, QUERY,
             FILLS(0, EARLY_ALLOCATION)),
    CALL("hipMemGetAllocationPropertiesFromHandle", QUERY, FILLS(0, ALLOCATION)),
    CALL("hipMemGetAccess", USES, READS(1, LOCATION)),
    CALL("hipMemSetAccess", USES, READS_MANY(2, ACCESS, 3)),
    CALL("hipMemMapArrayAsync", USES, READS_MANY(0, HIP_ARRAY_MAP, 1)),

    /* Graphs. */
    CALL("hipGraphAddNode", USES, READS(4, GRAPH_NODE)),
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
    .describe.name = "hipDeviceGetName",
    .describe.uuid = "hipDeviceGetUuid",
    .describe.pci_address = "hipDeviceGetPCIBusId",
    .describe.error_text = "hipGetErrorString",
    .describe.uuid_is_text = true,
    .functions = functions,
    .ordinals_complete = true,
    .invalid_device = 101,
    .no_device = 100,
    .selection_is_free = true,
    .only_marked_calls_open = true,
    .crashes_without_device = true,
};
