#include "util/arena.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct arena_block {
    _Alignas(max_align_t) struct arena_block *previous;
    size_t size;
    size_t used;
};

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define ONE_BLOCK_EACH
#endif
#endif

#if defined(ONE_BLOCK_EACH) || defined(__SANITIZE_ADDRESS__)

/* AddressSanitizer sees an overrun only if each allocation has its own calloc() block. */
enum {
    BLOCK_SIZE = 0,
    ALIGNMENT = 1
};

static struct arena_block *block_new(size_t size)
{
    return calloc(1, size);
}

static void block_free(struct arena_block *block)
{
    free(block);
}

#else

enum {
    BLOCK_SIZE = 64 * 1024,
    ALIGNMENT = _Alignof(max_align_t)
};

/* The first blocks are static: they cost no system call, and are there when memory has run out. */
enum {
    POOL_SIZE = 12
};

static _Alignas(struct arena_block) char pool[POOL_SIZE][BLOCK_SIZE];
static _Atomic bool pool_taken[POOL_SIZE];

static struct arena_block *block_new(size_t size)
{
    for (size_t i = 0; size == BLOCK_SIZE && i < POOL_SIZE; i++)
        if (!atomic_exchange(&pool_taken[i], true))
            return (void *)pool[i];

    int saved_errno = errno;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    errno = saved_errno;
    return block == MAP_FAILED ? NULL : block;
}

static void block_free(struct arena_block *block)
{
    size_t index = ((uintptr_t)block - (uintptr_t)pool) / BLOCK_SIZE;

    if (index >= POOL_SIZE) {
        munmap(block, block->size);
        return;
    }
    memset(block, 0, block->used);
    pool_taken[index] = false;
}

#endif

static bool arena_grow(struct arena *arena, size_t needed)
{
    size_t size = sizeof(struct arena_block) + needed;

    if (size <= BLOCK_SIZE)
        size = BLOCK_SIZE;

    struct arena_block *block = block_new(size);
    if (!block)
        return false;
    *block = (struct arena_block){.previous = arena->blocks, .size = size, .used = sizeof *block};
    arena->blocks = block;
    return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t padded = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    bool fits = arena->blocks && padded <= arena->blocks->size - arena->blocks->used;

    if (size > SIZE_MAX / 2 || (!fits && !arena_grow(arena, padded))) {
        arena->failed = true;
        return NULL;
    }

    char *memory = (char *)arena->blocks + arena->blocks->used;
    arena->blocks->used += padded;
    return memory;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->previous;
        block_free(block);
    }
    *arena = (struct arena){0};
}

int arena_status(const struct arena *arena)
{
    return arena->failed ? -ENOMEM : 0;
}
