/* Writing to a loaded object's read-only pages. */
#pragma once

#include "shim/loader/object.h"

/** Start from `{.object = ...}`, and end with patch_finish(). */
struct patch {
    const struct object *object;
    uintptr_t start; /**< The run of pages that is writable now. */
    uintptr_t end;
    int protection; /**< What they had before. */
    int error;
};

/** Writes one word. After a failure it does nothing more. */
void patch_word(struct patch *patch, void *place, uintptr_t value);

/** Restores the protection. Returns 0, or the negative errno with which mprotect() refused. */
int patch_finish(struct patch *patch);
