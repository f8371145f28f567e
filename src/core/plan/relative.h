/*
 * Masks that count within the allocation: inside the allocation 4,6, the mask 1 means device 6.
 *
 * Only the runtime's view gets the physical numbers. The environment keeps the text, so a child
 * works out the same devices, and a mask is never counted twice.
 */
#pragma once

#include "core/findings/check.h"

/**
 * Returns the physical layers that the plan's masks stand for. If they count within the allocation,
 * the plan's own layers are read again from @p environment, less the variables that nobody has
 * changed. Adds `mask-relative` under VISSHIM_MASKS=auto. Under `relative`, it refuses a number
 * that is too high.
 */
struct layers relative_resolve(struct arena *arena, struct mask_plan *plan,
                               char *const *environment);

/**
 * The same for a list that was given to `visshim run`. Makes the request's devices physical, and
 * sets the `base` of the plan's @p layers.
 */
void relative_resolve_list(const struct check *check, struct layers *layers,
                           struct mask_request *asked);
