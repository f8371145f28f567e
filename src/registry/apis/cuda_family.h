/* What the CUDA driver, the CUDA runtime and HIP have in common. */
#pragma once

#include "registry/rows.h"

/** The rows for peers, batches, ranges, pools and graphs that differ in their prefix @p p alone. */
// clang-format off
#define CUDA_FAMILY_CALLS(p)                                                \
    CUDA_DEVICE_CALLS(p),                                                   \
    {.name = p "MemcpyBatchAsync", .argument_count = 9,                     \
     .ordinals = {READS_MANY(4, COPY_ATTRIBUTES, 6)}},                      \
    CALL(p "Memcpy3DBatchAsync", USES, READS_MANY(1, BATCH_COPY, 0)),       \
    CALL(p "MemRangeGetAttribute", USES, ANSWERS(0, RANGE, 2, 1)),          \
    CALL(p "MemRangeGetAttributes", USES, ANSWERS_MANY(0, RANGE, 2, 1, 3)), \
    {.name = p "MemPrefetchBatchAsync", .argument_count = 8,                \
     .ordinals = {READS_MANY(3, LOCATION, 5)}},                             \
    {.name = p "MemDiscardAndPrefetchBatchAsync", .argument_count = 8,      \
     .ordinals = {READS_MANY(3, LOCATION, 5)}},                             \
    CALL(p "MemGetDefaultMemPool", QUERY, READS(1, LOCATION)),              \
    CALL(p "MemGetMemPool", QUERY, READS(1, LOCATION)),                     \
    CALL(p "MemSetMemPool", QUERY, READS(0, LOCATION)),                     \
    CALL(p "MemPoolCreate", QUERY, READS(1, POOL)),                         \
    CALL(p "MemPoolGetAccess", QUERY, READS(2, LOCATION)),                  \
    CALL(p "MemPoolSetAccess", QUERY, READS_MANY(1, ACCESS, 2)),            \
    CALL(p "MemPoolGetAttribute", QUERY, ANSWERS(2, POOL, 1, NO_ARGUMENT)), \
    CALL(p "MemPoolSetAttribute", QUERY),                                   \
    CALL(p "MemPoolTrimTo", QUERY),                                         \
    CALL(p "MemPoolDestroy", QUERY),                                        \
    CALL(p "GraphAddMemAllocNode", USES, READS(4, ALLOCATION_NODE)),        \
    CALL(p "GraphMemAllocNodeGetParams", USES, FILLS(1, ALLOCATION_NODE)),  \
    CALL(p "GraphNodeSetParams", USES, READS(1, GRAPH_NODE)),               \
    CALL(p "GraphExecNodeSetParams", USES, READS(2, GRAPH_NODE))
// clang-format on
