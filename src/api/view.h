/*
 * Showing a runtime the planned mask without the shim, while the real environment stays as it is.
 */
#pragma once

#include "core/plan/plan.h"
#include "probe/handle.h"

/**
 * As runtime_count(), while the getenv() and `environ` of the runtime's own libraries give the
 * plan's view. `missed_view` in the answer tells that the runtime asked for no variable.
 */
struct answer view_count(const struct runtime_handle *runtime, const struct mask_plan *plan);
