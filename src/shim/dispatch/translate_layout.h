/* Rewriting the ordinals inside structures, as their layouts describe them. */
#pragma once

#include "core/plan/plan.h"
#include "registry/layout.h"

/** Structures of one layout, side by side. */
struct structures {
    const struct layout *layout;
    char *first;
    size_t count;
};

enum direction {
    TO_RUNTIME,
    TO_PROGRAM,
};

/** The highest index that they hold; negative if they name no device. */
int structures_highest(struct structures structures);

/**
 * Rewrites them in place. A list that they point to is not written, but replaced by a copy that
 * lasts as long as the process. Returns 0 or -ENOMEM.
 */
int structures_rewrite(struct structures structures, const struct numbering *numbering,
                       enum direction direction);

/** Gives @p originals what the runtime wrote into @p copies, which stood in for them. */
void structures_write_back(struct structures copies, char *originals);
