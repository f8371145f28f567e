/* The CUDA driver, libcuda. A CUdevice is the ordinal itself. */
#include "registry/apis/cuda_family.h"

static const struct function functions[] = {
    CUDA_COMMON_CALLS("cu"),
    CUDA_DRIVER_CALLS("cu"),
    CUDA_FAMILY_CALLS("cu"),
    NVIDIA_CALLS("cu"),

    /* Functions that work before cuInit, or that act on another process. */
    CALL("cuCoredumpGetAttributeGlobal", PASSIVE),
    CALL("cuCoredumpSetAttributeGlobal", PASSIVE),
    CALL("cuCoredumpRegisterStartCallback", PASSIVE),
    CALL("cuCoredumpDeregisterStartCallback", PASSIVE),
    CALL("cuCoredumpRegisterCompleteCallback", PASSIVE),
    CALL("cuCoredumpDeregisterCompleteCallback", PASSIVE),
    CALL("cuCheckpointProcessGetRestoreThreadId", PASSIVE),
    CALL("cuCheckpointProcessGetState", PASSIVE),
    CALL("cuCheckpointProcessLock", PASSIVE),
    CALL("cuCheckpointProcessCheckpoint", PASSIVE),
    CALL("cuCheckpointProcessRestore", PASSIVE),
    CALL("cuCheckpointProcessUnlock", PASSIVE),

    /* Devices. */
    CALL("cuDeviceGetProperties", QUERY, TAKES(1)),
    CALL("cuDeviceGetLuid", QUERY, TAKES(2)),
    CALL("cuDeviceGetExecAffinitySupport", QUERY, TAKES(2)),
    CALL("cuDeviceGetTexture1DLinearMaxWidth", QUERY, TAKES(3)),

    /* Contexts. */
    OPENS("cuDevicePrimaryCtxRetain", QUERY, TAKES(1)),
    CALL("cuDevicePrimaryCtxRelease", RELEASE, TAKES(0)),
    CALL("cuDevicePrimaryCtxReset", RESET, TAKES(0)),
    OPENS("cuCtxCreate", SET_CONTEXT, TAKES(2)),
    CALL("cuGLCtxCreate", SET_CONTEXT, TAKES(2)),
    CALL("cuVDPAUCtxCreate", SET_CONTEXT, TAKES(2)),
    OPENS("cuCtxCreate_v3", SET_CONTEXT, TAKES(4)),
    OPENS("cuCtxCreate_v4", SET_CONTEXT, TAKES(3)),
    CALL("cuCtxDestroy", SET_CONTEXT),
    CALL("cuCtxDetach", SET_CONTEXT),

    /* Green contexts and their resources. */
    CALL("cuGreenCtxDestroy", QUERY),
    CALL("cuGreenCtxStreamCreate", QUERY),
    CALL("cuCtxFromGreenCtx", QUERY),
    CALL("cuGreenCtxGetDevResource", QUERY, FILLS(1, RESOURCE)),
    CALL("cuCtxGetDevResource", USES, FILLS(1, RESOURCE)),

    /* Kernels, which belong to no context. */
    CALL("cuModuleGetLoadingMode", QUERY),
    CALL("cuKernelGetLibrary", QUERY),
    CALL("cuKernelGetName", QUERY),
    CALL("cuKernelGetParamCount", QUERY),
    CALL("cuKernelGetParamInfo", QUERY),
    CALL("cuKernelSetCacheConfig", QUERY, TAKES(2)),
    CALL("cuKernelGetAttribute", QUERY, TAKES(3)),
    CALL("cuKernelSetAttribute", QUERY, TAKES(3)),

    /* Pointers and managed memory. */
    CALL("cuPointerGetAttribute", QUERY, ANSWERS(0, POINTER, 1, NO_ARGUMENT)),
    CALL("cuPointerGetAttributes", QUERY, ANSWERS_MANY(2, POINTER, 1, NO_ARGUMENT, 0)),
    CALL("cuMemPrefetchAsync", USES, TAKES(2)),
    CALL("cuMemAdvise", USES, TAKES(3)),

    /* Virtual memory and multicast. */
    CALL("cuMemCreate", QUERY, READS(2, ALLOCATION)),
    CALL("cuMemGetAllocationGranularity", QUERY, READS(1, ALLOCATION)),
    CALL("cuMemGetAllocationPropertiesFromHandle", QUERY, FILLS(0, ALLOCATION)),
    CALL("cuMemGetAccess", QUERY, READS(1, LOCATION)),
    CALL("cuMemSetAccess", QUERY, READS_MANY(2, ACCESS, 3)),
    CALL("cuMemAddressReserve", QUERY),
    CALL("cuMemAddressFree", QUERY),
    CALL("cuMemMap", QUERY),
    CALL("cuMemUnmap", QUERY),
    CALL("cuMemRelease", QUERY),
    CALL("cuMemRetainAllocationHandle", QUERY),
    CALL("cuMemExportToShareableHandle", QUERY),
    CALL("cuMemImportFromShareableHandle", QUERY),
    CALL("cuMemMapArrayAsync", USES, READS_MANY(0, ARRAY_MAP, 1)),
    CALL("cuMulticastCreate", QUERY),
    CALL("cuMulticastGetGranularity", QUERY),
    CALL("cuMulticastBindMem", QUERY),
    CALL("cuMulticastBindAddr", QUERY),
    CALL("cuMulticastAddDevice", QUERY, TAKES(1)),
    CALL("cuMulticastUnbind", QUERY, TAKES(1)),
    CALL("cuMulticastBindAddr_v2", QUERY, TAKES(1)),
    LONG_CALL("cuMulticastBindMem_v2", 7, QUERY, TAKES(1)),

    /* Graphs. */
    CALL("cuGraphAddNode", USES, READS(4, GRAPH_NODE)),
    NO_MORE_CALLS,
};

static const struct context_calls contexts = {
    .set_current = "cuCtxSetCurrent",
    .push_current = "cuCtxPushCurrent_v2",
    .get_device = "cuCtxGetDevice",
    .primary_retain = "cuDevicePrimaryCtxRetain",
    .primary_release = "cuDevicePrimaryCtxRelease_v2",
    .primary_state = "cuDevicePrimaryCtxGetState",
};

const struct interface cuda_driver_api = {
    .name = "CUDA driver",
    .prefixes = {"cu"},
    .libraries = {"libcuda.so.1", "libcuda.so"},
    .count_function = "cuDeviceGetCount",
    .init_function = "cuInit",
    .contexts = &contexts,
    .describe.name = "cuDeviceGetName",
    .describe.uuid = "cuDeviceGetUuid",
    .describe.slice_uuid = "cuDeviceGetUuid_v2",
    .describe.pci_address = "cuDeviceGetPCIBusId",
    .functions = functions,
    .ordinals_complete = true,
    .invalid_device = 101,
    .no_device = 100,
    .not_initialised = 3,
    .init_is_retried = true,
};
