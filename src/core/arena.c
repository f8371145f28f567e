#include "core/arena.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

struct arena_block {
    _Alignas(max_align_t) struct arena_block *previous;
    size_t size;
};

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define ONE_BLOCK_EACH
#endif
#endif

#if defined(ONE_BLOCK_EACH) || defined(__SANITIZE_ADDRESS__)

/* AddressSanitizer sees an overrun only where each allocation is one of its own. */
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

static struct arena_block *block_new(size_t size)
{
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return block == MAP_FAILED ? NULL : block;
}

static void block_free(struct arena_block *block)
{
    munmap(block, block->size);
}

#endif

static bool arena_grow(struct arena *arena, size_t needed)
{
    size_t size = sizeof(struct arena_block) + needed;

    if (size < BLOCK_SIZE)
        size = BLOCK_SIZE;

    struct arena_block *block = block_new(size);
    if (!block)
        return false;
    *block = (struct arena_block){.previous = arena->blocks, .size = size};
    arena->blocks = block;
    arena->next = (char *)(block + 1);
    arena->left = size - sizeof *block;
    return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t padded = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;

    if (size > SIZE_MAX / 2 || (padded > arena->left && !arena_grow(arena, padded))) {
        arena->failed = true;
        return NULL;
    }
    arena->left -= padded;
    arena->next += padded;
    return arena->next - padded;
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
