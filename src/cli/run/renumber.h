/* The variables of a launch, for a machine that is left with the job's devices alone. */
#pragma once

#include "core/plan/plan.h"

/**
 * @p environment, from which @p plan was made, once the vendor's masks, their notes and the
 * allocation name @p devices. The variables in use stay the same. NULL without memory.
 */
char **renumber_environment(struct arena *arena, const struct mask_plan *plan,
                            char *const *environment, const struct mask *devices);
