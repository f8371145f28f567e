/* The CUDA runtime, libcudart, and the runtimes that imitate it. */
#include "registry/apis/cuda_family.h"

/* New in CUDA 13, which gave the plain names of some functions to their second versions. */
#define SINCE_13 "cudaMemGetDefaultMemPool"

static const struct function functions[] = {
    /* Texts, versions, lookups and errors. Even an error string makes cudart call cuInit. */
    CALL("cudaGetErrorName", PASSIVE),
    CALL("cudaGetErrorString", PASSIVE),
    CALL("cudaCreateChannelDesc", INERT),
    CALL("cudaRuntimeGetVersion", PASSIVE),
    CALL("cudaDriverGetVersion", PASSIVE),
    CALL("cudaGetExportTable", PASSIVE),
    CALL("cudaLogsRegisterCallback", PASSIVE),
    CALL("cudaLogsUnregisterCallback", PASSIVE),
    CALL("cudaLogsCurrent", PASSIVE),
    CALL("cudaLogsDumpToFile", PASSIVE),
    CALL("cudaLogsDumpToMemory", PASSIVE),
    CALL("cudaGetDriverEntryPoint", LOOKUP),
    CALL("cudaGetDriverEntryPointByVersion", LOOKUP),
    CALL("cudaGetLastError", TAKE_ERROR),
    CALL("cudaPeekAtLastError", PEEK_ERROR),

    /* Devices. */
    CALL("cudaDeviceGetByPCIBusId", QUERY, FINDS(0)),
    CALL("cudaVDPAUGetDevice", QUERY, FINDS(0)),
    CALL("cudaGLGetDevices", QUERY, FINDS_LIST(1, 0, 2)),
    CALL("cudaChooseDevice", QUERY, GIVES(0)),
    OPENS("cudaInitDevice", QUERY, TAKES(0)),
    CALL("cudaDeviceRegisterAsyncNotification", QUERY, TAKES(0)),
    CALL("cudaDeviceUnregisterAsyncNotification", QUERY, TAKES(0)),
    CALL("cudaGetDeviceProperties", QUERY, TAKES(1)),
    CALL("cudaDeviceGetNvSciSyncAttributes", QUERY, TAKES(1)),
    CALL("cudaDeviceGetPCIBusId", QUERY, TAKES(2)),
    CALL("cudaDeviceGetAttribute", QUERY, TAKES(2)),
    CALL("cudaDeviceGetTexture1DLinearMaxWidth", QUERY, TAKES(2)),
    CALL("cudaDeviceGetHostAtomicCapabilities", QUERY, TAKES(3)),
    CALL("cudaGLSetGLDevice", SET_DEVICE, TAKES(0)),
    CALL("cudaVDPAUSetVDPAUDevice", SET_DEVICE, TAKES(0)),
    CALL("cudaSetValidDevices", SET_CONTEXT, READS_MANY(0, ORDINAL, 1)),

    /* Execution contexts and their resources. */
    CALL("cudaDeviceGetExecutionCtx", QUERY, TAKES(1)),
    CALL("cudaGreenCtxCreate", QUERY, TAKES(2)),
    CALL("cudaExecutionCtxGetDevice", QUERY, GIVES(0)),
    CALL("cudaDeviceGetDevResource", QUERY, TAKES(0), FILLS(1, RESOURCE)),
    CALL("cudaExecutionCtxGetDevResource", QUERY, FILLS(1, RESOURCE)),
    CALL("cudaStreamGetDevResource", USES, FILLS(1, RESOURCE)),
    CALL("cudaDevResourceGenerateDesc", QUERY, READS_MANY(1, RESOURCE, 2)),
    CALL("cudaDevSmResourceSplit", QUERY),
    CALL("cudaDevSmResourceSplitByCount", QUERY),

    /* Streams and kernels. The null stream is the current device's. */
    CALL("cudaStreamGetDevice", USES, GIVES(1)),
    CALL("cudaThreadExchangeStreamCaptureMode", QUERY),
    CALL("cudaLibraryLoadData", QUERY),
    CALL("cudaLibraryLoadFromFile", QUERY),
    CALL("cudaLibraryUnload", QUERY),
    CALL("cudaLibraryGetKernel", QUERY),
    CALL("cudaLibraryGetKernelCount", QUERY),
    CALL("cudaLibraryEnumerateKernels", QUERY),
    CALL("cudaKernelSetAttributeForDevice", QUERY, TAKES(3)),

    /* Peers and copies. */
    CALL("cudaDeviceGetP2PAtomicCapabilities", QUERY, TAKES(3), TAKES(4)),
    CALL("cudaDeviceEnablePeerAccess", USES, TAKES(0)),
    CALL("cudaDeviceDisablePeerAccess", USES, TAKES(0)),
    CALL("cudaMemcpyPeer", USES, TAKES(1), TAKES(3)),
    CALL("cudaMemcpyPeerAsync", USES, TAKES(1), TAKES(3)),
    CALL("cudaMemcpy3DPeer", USES, READS(0, PEER_COPY)),
    CALL("cudaMemcpy3DPeerAsync", USES, READS(0, PEER_COPY)),
    CALL("cudaMemcpyWithAttributesAsync", USES, READS(3, COPY_ATTRIBUTES)),
    CALL("cudaMemcpy3DWithAttributesAsync", USES, READS(0, BATCH_COPY)),

    /* Pointers, arrays and managed memory. */
    CALL("cudaPointerGetAttributes", QUERY, FILLS(0, POINTER_ATTRIBUTES)),
    CALL("cudaArrayGetMemoryRequirements", QUERY, TAKES(2)),
    CALL("cudaMipmappedArrayGetMemoryRequirements", QUERY, TAKES(2)),
    {.name = "cudaMemPrefetchAsync", .ordinals = {TAKES(2)}, .revised_by = SINCE_13},
    CALL("cudaMemPrefetchAsync", USES, TAKES_LOCATION(2)),
    CALL("cudaMemPrefetchAsync_v2", USES, TAKES_LOCATION(2)),
    {.name = "cudaMemAdvise", .ordinals = {TAKES(3)}, .revised_by = SINCE_13},
    CALL("cudaMemAdvise", USES, TAKES_LOCATION(3)),
    CALL("cudaMemAdvise_v2", USES, TAKES_LOCATION(3)),

    /* Graphs. */
    CALL("cudaGraphNodeGetParams", USES, FILLS(1, GRAPH_NODE)),
    {.name = "cudaGraphAddNode", .ordinals = {READS(4, GRAPH_NODE)}, .revised_by = SINCE_13},
    CALL("cudaGraphAddNode", USES, READS(5, GRAPH_NODE)),
    CALL("cudaGraphAddNode_v2", USES, READS(5, GRAPH_NODE)),

    CUDA_FAMILY_CALLS("cuda"),
    NO_MORE_CALLS,
};

const struct interface cuda_runtime_api = {
    .name = "CUDA runtime",
    .prefixes = {"cuda", "__cudaLaunch"},
    .libraries = {"libcudart.so", "libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0",
                  "libcudart.so.10.2", "libsymbol_cu.so"},
    .count_function = "cudaGetDeviceCount",
    .set_function = "cudaSetDevice",
    .get_function = "cudaGetDevice",
    .describe =
        {
            .pci_address = "cudaDeviceGetPCIBusId",
            .properties = "cudaGetDeviceProperties",
            .error_text = "cudaGetErrorString",
        },
    .functions = functions,
    .ordinals_complete = true,
    .selection_opens_since = "cudaInitDevice",
    .invalid_device = 101,
    .no_device = 100,
};
