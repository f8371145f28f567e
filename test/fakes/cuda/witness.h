/* What the stand-in driver really did. It speaks in physical indices, and no shim hooks it. */
#pragma once

#include <stdint.h>

/** Whether anything has called cuInit. */
int standin_cuda_initialised(void);

/** One bit for each GPU that has a context now. */
uint64_t standin_cuda_live_contexts(void);

/** One bit for each GPU that has ever had one. */
uint64_t standin_cuda_created_contexts(void);

/** The references to a GPU's primary context. */
int standin_cuda_references(int physical);

/** The GPU that did the calling thread's latest work, or -1. */
int standin_cuda_last_used(void);

/** The GPU that holds @p memory, or -1. */
int standin_cuda_physical_of(const void *memory);
