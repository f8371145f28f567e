/* Memory for the core's results. It avoids malloc, since a program's own may not be ready. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Start from `{0}`. One thread uses an arena at a time. */
struct arena {
    struct arena_block *blocks;
    /** An allocation failed. Results since then are safe to read, but incomplete. */
    bool failed;
};

/** Zeroed memory that lasts until arena_release(), or NULL. */
void *arena_alloc(struct arena *arena, size_t size);

/** Frees everything, and leaves the arena ready for use. */
void arena_release(struct arena *arena);

/** 0, or -ENOMEM if any allocation has failed. */
int arena_status(const struct arena *arena);
