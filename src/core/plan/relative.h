/* VISSHIM_MASKS=relative: a mask that is set inside an allocation counts within it. */
#pragma once

#include "core/findings/check.h"

struct relative {
    /** It limits nothing where masks are physical. */
    struct layers allocation;
    /** Some variable has been given other devices since the allocation was recorded. */
    bool has_later_mask;
};

/**
 * Finds the allocation within which masks count. If there is a later mask, the plan's layers are
 * read again from @p environment, less the variables that still hold the allocation.
 */
struct relative relative_read(struct arena *arena, struct mask_plan *plan,
                              char *const *environment);

/** Makes the later mask in @p layers physical. Returns false if it is refused. */
bool relative_resolve(const struct check *check, const struct relative *relative,
                      struct layers *layers);

/** The same for the devices of a request, in the allocation @p base. */
bool relative_resolve_request(const struct check *check, const struct mask *base,
                              struct mask_request *asked);
