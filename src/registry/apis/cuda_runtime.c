/* The CUDA runtime, libcudart, and the runtimes that imitate it. */
#include "registry/apis/cuda_family.h"

/* A function that is new in CUDA 13, where cudaMemAdvise and others took their _v2 signatures. */
#define SINCE_13 "cudaMemGetDefaultMemPool"

static const struct function functions[] = {
    CUDA_COMMON_CALLS("cuda"),
    CUDA_RUNTIME_CALLS("cuda"),
    CUDA_FAMILY_CALLS("cuda"),
    NVIDIA_CALLS("cuda"),

    /* Error strings and lookups. Even an error string makes cudart call cuInit. */
    CALL("cudaGetErrorName", PASSIVE),
    CALL("cudaGetErrorString", PASSIVE),
    CALL("cudaGetDriverEntryPoint", LOOKUP),
    CALL("cudaGetDriverEntryPointByVersion", LOOKUP),

    /* Devices. */
    OPENS("cudaInitDevice", QUERY, TAKES(0)),
    CALL("cudaDeviceGetTexture1DLinearMaxWidth", QUERY, TAKES(2)),
    CALL("cudaKernelSetAttributeForDevice", QUERY, TAKES(3)),
    CALL("cudaGLSetGLDevice", SET_DEVICE, TAKES(0)),
    CALL("cudaVDPAUSetVDPAUDevice", SET_DEVICE, TAKES(0)),
    CALL("cudaSetValidDevices", SET_CONTEXT, READS_MANY(0, ORDINAL, 1)),

    /* Execution contexts and their resources. */
    CALL("cudaDeviceGetExecutionCtx", QUERY, TAKES(1)),
    CALL("cudaExecutionCtxGetDevice", QUERY, GIVES(0)),
    CALL("cudaExecutionCtxGetDevResource", QUERY, FILLS(1, RESOURCE)),

    /* Peers and copies. */
    CALL("cudaMemcpy3DPeer", USES, READS(0, PEER_COPY)),
    CALL("cudaMemcpy3DPeerAsync", USES, READS(0, PEER_COPY)),

    /* Managed memory. */
    OLD_CALL("cudaMemPrefetchAsync", SINCE_13, USES, TAKES(2)),
    CALL("cudaMemPrefetchAsync", USES, TAKES_LOCATION(2)),
    OLD_CALL("cudaMemAdvise", SINCE_13, USES, TAKES(3)),
    CALL("cudaMemAdvise", USES, TAKES_LOCATION(3)),

    /* Graphs. */
    OLD_CALL("cudaGraphAddNode", SINCE_13, USES, READS(4, GRAPH_NODE)),
    CALL("cudaGraphAddNode", USES, READS(5, GRAPH_NODE)),
    NO_MORE_CALLS,
};

const struct interface cuda_runtime_api = {
    .name = "CUDA runtime",
    CUDA_LIKE_API("cuda"),
    .prefixes[1] = "__cudaLaunch",
    .libraries = {"libcudart.so", "libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0",
                  "libcudart.so.10.2", "libsymbol_cu.so"},
    .functions = functions,
    .ordinals_complete = true,
    .selection_opens_since = "cudaInitDevice",
};
