/*
 * The stand-in cudart: streams, events, pinned memory and asynchronous copies, as far as PyTorch's
 * DataParallel and DataLoader need them. All work is done by the time that a call returns.
 */
#include <stdlib.h>
#include <string.h>

#include "cuda_calls.h"

#define UNUSED __attribute__((unused))

/** Defines an export that makes sure of a context, and then returns @p result. */
#define EXPORT(name, parameters, result)    \
    int name parameters                     \
    {                                       \
        int error = runtime_need_context(); \
        return error ? error : (result);    \
    }

static int allocate(void **memory, size_t size)
{
    return posix_memalign(memory, 512, size) == 0 ? 0 : CUDA_OUT_OF_MEMORY;
}

static int release(void *memory)
{
    free(memory);
    return 0;
}

static int copy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return 0;
}

EXPORT(cudaStreamCreateWithPriority, (void **stream, UNUSED unsigned flags, UNUSED int priority),
       allocate(stream, 1))
EXPORT(cudaStreamSynchronize, (UNUSED void *stream), 0)
EXPORT(cudaStreamWaitEvent, (UNUSED void *stream, UNUSED void *event, UNUSED unsigned flags), 0)

EXPORT(cudaEventCreateWithFlags, (void **event, UNUSED unsigned flags), allocate(event, 1))
EXPORT(cudaEventRecord, (UNUSED void *event, UNUSED void *stream), 0)
EXPORT(cudaEventRecordWithFlags, (UNUSED void *event, UNUSED void *stream, UNUSED unsigned flags),
       0)
EXPORT(cudaEventQuery, (UNUSED void *event), 0)
EXPORT(cudaEventDestroy, (void *event), release(event))

EXPORT(cudaHostAlloc, (void **memory, size_t size, UNUSED unsigned flags), allocate(memory, size))

EXPORT(cudaMemcpyAsync,
       (void *to, const void *from, size_t size, UNUSED int kind, UNUSED void *stream),
       copy(to, from, size))

int cudaDeviceCanAccessPeer(int *can, UNUSED int device, UNUSED int peer)
{
    *can = 0;
    return 0;
}
