/* A call into a companion that does not come from its runtime. */
#pragma once

#include "shim/runtime/runtime.h"

/** Whether programs reach the companions of @p api without it, as they do HSA and OpenCL. */
bool companion_is_watched(const struct interface *api);

/**
 * Reports a program that gets past its mask in this way, and ends one that is refused. Returns true
 * if it has made the call itself, which then gave @p result.
 */
bool companion_enter(const struct call *call, int *result);
