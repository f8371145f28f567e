/* The stand-in driver: calls that need a context. Device memory is host memory. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

struct block {
    struct block *next;
    char *memory;
    size_t size;
    int logical;
};

static struct block *blocks;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int last_used = -1;

static int work(void)
{
    int logical;
    TRY(context_device(&logical));
    last_used = device_physical(logical);
    return 0;
}

/** The link to the block that holds @p memory, or the end of the list. Needs the lock. */
static struct block **find_block(const void *memory)
{
    struct block **link = &blocks;
    while (*link && (uintptr_t)memory - (uintptr_t)(*link)->memory >= (*link)->size)
        link = &(*link)->next;
    return link;
}

static int logical_of(const void *memory)
{
    pthread_mutex_lock(&blocks_lock);
    const struct block *block = *find_block(memory);
    int logical = block ? block->logical : -1;
    pthread_mutex_unlock(&blocks_lock);
    return logical;
}

VARIANT(cuCtxSynchronize, (void), work())

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    TRY(work());
    *available = *total = GPU_MEMORY_BYTES;
    return 0;
}

int cuMemAlloc_v2(void **memory, size_t size)
{
    int logical;
    TRY(work());
    TRY(context_device(&logical));
    if (!size)
        return CUDA_INVALID_VALUE;
    struct block *block = size <= GPU_MEMORY_BYTES ? malloc(sizeof(*block)) : NULL;
    if (!block || posix_memalign(memory, 512, size) != 0) {
        free(block);
        return CUDA_OUT_OF_MEMORY;
    }
    pthread_mutex_lock(&blocks_lock);
    *block = (struct block){.next = blocks, .memory = *memory, .size = size, .logical = logical};
    blocks = block;
    pthread_mutex_unlock(&blocks_lock);
    return 0;
}

int cuMemAllocAsync(void **memory, size_t size, void *stream)
{
    (void)stream;
    return cuMemAlloc_v2(memory, size);
}

VARIANT(cuMemAllocAsync_ptsz, (void **memory, size_t size, void *stream),
        cuMemAllocAsync(memory, size, stream))

int cuMemFree_v2(void *memory)
{
    TRY(work());
    pthread_mutex_lock(&blocks_lock);
    struct block **link = find_block(memory);
    struct block *block = *link;
    if (block)
        *link = block->next;
    pthread_mutex_unlock(&blocks_lock);
    if (!block)
        return memory ? CUDA_INVALID_VALUE : 0;
    free(block->memory);
    free(block);
    return 0;
}

int cuMemcpy(void *to, const void *from, size_t size)
{
    TRY(work());
    memcpy(to, from, size);
    return 0;
}

VARIANT(cuMemcpy_ptds, (void *to, const void *from, size_t size), cuMemcpy(to, from, size))

int cuMemPrefetchAsync(void *memory, size_t size, int device, void *stream)
{
    (void)memory, (void)size, (void)stream;
    TRY(work());
    TRY(device_check(device));
    last_used = device_physical(device);
    return 0;
}

VARIANT(cuMemPrefetchAsync_ptsz, (void *memory, size_t size, int device, void *stream),
        cuMemPrefetchAsync(memory, size, device, stream))

int cuPointerGetAttribute(void *value, int attribute, void *memory)
{
    TRY(driver_check());
    int logical = logical_of(memory);
    if (attribute != CUDA_POINTER_DEVICE || logical < 0)
        return CUDA_INVALID_VALUE;
    *(int *)value = logical;
    return 0;
}

/* numba refuses a driver that lacks this name. */
VARIANT(cuIpcOpenMemHandle, (void), CUDA_NOT_SUPPORTED)

int cuModuleLoadData(void **module, const void *image)
{
    *module = (void *)image;
    return work();
}

int cuModuleGetFunction(void **kernel, void *module, const char *name)
{
    TRY(work());
    *kernel = strstr(module, name);
    return *kernel ? 0 : CUDA_NOT_FOUND;
}

/* Nothing is compiled: every kernel is `(unsigned *out, unsigned value) { *out = value; }`. */
int cuLaunchKernel(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra)
{
    (void)shared_bytes, (void)stream;
    TRY(work());
    if (!kernel || !(grid_x && grid_y && grid_z && block_x && block_y && block_z) || extra)
        return CUDA_INVALID_VALUE;
    **(unsigned **)arguments[0] = *(unsigned *)arguments[1];
    return 0;
}

int standin_cuda_last_used(void)
{
    return last_used;
}

int standin_cuda_physical_of(const void *memory)
{
    int logical = logical_of(memory);
    return logical < 0 ? -1 : device_physical(logical);
}
