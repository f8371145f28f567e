/* Declarations that undo their effect when the block ends, whichever `return` ends it. */
#pragma once

#include <errno.h>

#include "util/arena.h"

/** Declares an empty arena, which is released at the end of the block. */
#define SCRATCH_ARENA(name) __attribute__((cleanup(arena_release))) struct arena name = {0}

/** As arena_release(), for a `struct arena` that lies in the memory that it frees. */
static inline void arena_free(struct arena arena)
{
    arena_release(&arena);
}

/** At the end of the block, errno gets back the value that it has here. */
#define KEEP_ERRNO __attribute__((cleanup(errno_restore), unused)) const int saved_errno = errno

static inline void errno_restore(const int *saved)
{
    errno = *saved;
}
