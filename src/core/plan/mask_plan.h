/* Making the plan, just before the runtime initialises. */
#pragma once

#include "core/plan/plan.h"

/** Returns 0 or -ENOMEM. */
int mask_plan_make(struct arena *arena, const struct plan_inputs *inputs, struct mask_plan *plan);

/**
 * The plan that the shim would make for a process that it has not entered: @p typed holds the
 * environments before any repair. `started_with` is NULL if nothing has changed since the start.
 */
int mask_plan_predict(struct arena *arena, const struct plan_inputs *typed, struct mask_plan *plan);

/** The variable whose meaning in @p environment is no longer the planned one, or NULL. */
const char *mask_plan_changed_variable(struct arena *arena, const struct mask_plan *plan,
                                       char *const *environment);
