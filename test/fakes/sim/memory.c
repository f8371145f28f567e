/* Which GPU each allocation went to: the tests' ground truth, below the runtime and the shim. */
#include <errno.h>
#include <stdatomic.h>

#include "internal.h"

enum {
    ALLOCATION_LIMIT = 1 << 16,
};

/* A handle is an index plus one. Slots are never reused, so no lock can be held across a fork. */
static struct {
    uint64_t start;
    _Atomic uint64_t size;
    int gpu;
} allocations[ALLOCATION_LIMIT];
static atomic_uint used;

int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *request)
{
    unsigned slot = used++;

    if (slot >= ALLOCATION_LIMIT)
        return -ENOMEM;
    if (request->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) {
        allocations[slot].start = request->va_addr;
        allocations[slot].gpu = (int)request->gpu_id - FIRST_GPU_ID;
        allocations[slot].size = request->size;
    }
    request->handle = slot + 1;
    request->mmap_offset = 0;
    return 0;
}

void memory_free(const struct kfd_ioctl_free_memory_of_gpu_args *request)
{
    if (request->handle - 1 < ALLOCATION_LIMIT)
        allocations[request->handle - 1].size = 0;
}

EXPORT int sim_gpu_holding(const void *address)
{
    for (unsigned slot = 0; slot < used && slot < ALLOCATION_LIMIT; slot++) {
        uint64_t size = allocations[slot].size;

        if (size && (uintptr_t)address - allocations[slot].start < size)
            return allocations[slot].gpu;
    }
    return -1;
}
