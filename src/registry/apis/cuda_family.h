/* Rows that were checked against NVIDIA's and AMD's headers, and not against their imitators'. */
#pragma once

#include "registry/rows.h"

// clang-format off
/** What the CUDA driver, the CUDA runtime and HIP share, besides CUDA_COMMON_CALLS. */
#define CUDA_FAMILY_CALLS(p)                                                             \
    CALL(p "GreenCtxCreate", QUERY, TAKES(2)),                                           \
    CALL(p "ThreadExchangeStreamCaptureMode", QUERY),                                    \
    CALL(p "MipmappedArrayGetMemoryRequirements", QUERY, TAKES(2)),                      \
    LONG_CALL(p "MemcpyBatchAsync", 9, USES, READS_MANY(4, COPY_ATTRIBUTES, 6)),         \
    CALL(p "Memcpy3DBatchAsync", USES, READS_MANY(1, BATCH_COPY, 0)),                    \
    CALL(p "MemRangeGetAttribute", USES, ANSWERS(0, RANGE, 2, 1)),                       \
    CALL(p "MemRangeGetAttributes", USES, ANSWERS_MANY(0, RANGE, 2, 1, 3)),              \
    LONG_CALL(p "MemPrefetchBatchAsync", 8, USES, READS_MANY(3, LOCATION, 5)),           \
    LONG_CALL(p "MemDiscardAndPrefetchBatchAsync", 8, USES, READS_MANY(3, LOCATION, 5)), \
    CALL(p "MemGetDefaultMemPool", QUERY, READS(1, LOCATION)),                           \
    CALL(p "MemGetMemPool", QUERY, READS(1, LOCATION)),                                  \
    CALL(p "MemSetMemPool", QUERY, READS(0, LOCATION)),                                  \
    CALL(p "MemPoolCreate", QUERY, READS(1, POOL)),                                      \
    CALL(p "MemPoolGetAccess", QUERY, READS(2, LOCATION)),                               \
    CALL(p "MemPoolSetAccess", QUERY, READS_MANY(1, ACCESS, 2)),                         \
    CALL(p "MemPoolGetAttribute", QUERY, ANSWERS(2, POOL, 1, NO_ARGUMENT)),              \
    CALL(p "MemPoolSetAttribute", QUERY),                                                \
    CALL(p "MemPoolTrimTo", QUERY),                                                      \
    CALL(p "MemPoolDestroy", QUERY),                                                     \
    CALL(p "GraphAddMemAllocNode", USES, READS(4, ALLOCATION_NODE)),                     \
    CALL(p "GraphMemAllocNodeGetParams", USES, FILLS(1, ALLOCATION_NODE)),               \
    CALL(p "GraphNodeSetParams", USES, READS(1, GRAPH_NODE)),                            \
    CALL(p "GraphExecNodeSetParams", USES, READS(2, GRAPH_NODE))

/** What the CUDA driver and the CUDA runtime share, besides the COMMON and FAMILY rows. */
#define NVIDIA_CALLS(p)                                                   \
    CALL(p "LogsRegisterCallback", PASSIVE),                              \
    CALL(p "LogsUnregisterCallback", PASSIVE),                            \
    CALL(p "LogsCurrent", PASSIVE),                                       \
    CALL(p "LogsDumpToFile", PASSIVE),                                    \
    CALL(p "LogsDumpToMemory", PASSIVE),                                  \
    CALL(p "GetExportTable", PASSIVE),                                    \
    CALL(p "VDPAUGetDevice", QUERY, FINDS(0)),                            \
    CALL(p "GLGetDevices", QUERY, FINDS_LIST(1, 0, 2)),                   \
    CALL(p "DeviceRegisterAsyncNotification", QUERY, TAKES(0)),           \
    CALL(p "DeviceUnregisterAsyncNotification", QUERY, TAKES(0)),         \
    CALL(p "DeviceGetNvSciSyncAttributes", QUERY, TAKES(1)),              \
    CALL(p "DeviceGetHostAtomicCapabilities", QUERY, TAKES(3)),           \
    CALL(p "DeviceGetP2PAtomicCapabilities", QUERY, TAKES(3), TAKES(4)),  \
    CALL(p "DevSmResourceSplit", QUERY),                                  \
    CALL(p "DevSmResourceSplitByCount", QUERY),                           \
    CALL(p "DeviceGetDevResource", QUERY, TAKES(0), FILLS(1, RESOURCE)),  \
    CALL(p "StreamGetDevResource", USES, FILLS(1, RESOURCE)),             \
    CALL(p "DevResourceGenerateDesc", QUERY, READS_MANY(1, RESOURCE, 2)), \
    CALL(p "LibraryLoadData", QUERY),                                     \
    CALL(p "LibraryLoadFromFile", QUERY),                                 \
    CALL(p "LibraryUnload", QUERY),                                       \
    CALL(p "LibraryGetKernel", QUERY),                                    \
    CALL(p "LibraryGetKernelCount", QUERY),                               \
    CALL(p "LibraryEnumerateKernels", QUERY),                             \
    CALL(p "MemcpyWithAttributesAsync", USES, READS(3, COPY_ATTRIBUTES)), \
    CALL(p "Memcpy3DWithAttributesAsync", USES, READS(0, BATCH_COPY)),    \
    CALL(p "ArrayGetMemoryRequirements", QUERY, TAKES(2)),                \
    CALL(p "GraphNodeGetParams", USES, FILLS(1, GRAPH_NODE)),             \
    CALL(p "GraphAddNode_v2", USES, READS(5, GRAPH_NODE))
// clang-format on
