/* Writing to a loaded object's symbol table and GOT, which are in read-only pages. */
#pragma once

#include "elf/loaded.h"

/** Start from `{.object = ...}`, and end with patch_finish(). */
struct patch {
    const struct object *object;
    /** For threads that may race: one that sealed a page again could crash another that writes. */
    bool stays_writable;
    uintptr_t start; /**< The run of pages that is writable now. */
    uintptr_t end;
    int protection; /**< What they had before. */
    int error;
};

/** Writes one word. After a failure it does nothing more. */
void patch_word(struct patch *patch, void *place, uintptr_t value);

/** Restores the protection. Returns 0, or the negative errno with which mprotect() refused. */
int patch_finish(struct patch *patch);

/** One function whose callers are to reach @p target instead. */
struct redirect {
    const char *name;
    uintptr_t target;
    _Atomic uintptr_t *real; /**< Gets the function's own address before any call is redirected. */
};

/**
 * Redirects functions that @p owner defines, and skips the other names. It rewrites their symbols,
 * so that dlsym() and every later binding give the target, and then the slots of @p callers that
 * are bound already. Calls that the linker resolved inside @p owner are not affected.
 *
 * Returns 0, or the first error of patch_finish().
 */
int patch_redirect(const struct object *owner, const struct redirect *redirects, size_t count,
                   const struct objects *callers);
