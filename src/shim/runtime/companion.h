/* A call into a companion that does not come from its runtime. */
#pragma once

#include "shim/runtime/runtime.h"

/** Whether the companions of @p api are a way past its mask. */
bool companion_is_watched(const struct interface *api);

/**
 * Reports a program that gets past its mask in this way. Returns true if it has made the call
 * itself, which then gave @p result.
 */
bool companion_enter(const struct call *call, int *result);
