/* An arena allocator. It avoids malloc(), because a program's own malloc() may not be ready. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Initialise it as `{0}`. Only one thread may use an arena at a time. */
struct arena {
    struct arena_block *blocks;
    /** An allocation failed. Results since then are safe to read, but incomplete. */
    bool failed;
};

/** Returns zeroed memory that lasts until arena_release(), or NULL if there is no memory. */
void *arena_alloc(struct arena *arena, size_t size);

/** Frees everything, and leaves the arena ready for use. */
void arena_release(struct arena *arena);

/** 0, or -ENOMEM if any allocation has failed. */
int arena_status(const struct arena *arena);
