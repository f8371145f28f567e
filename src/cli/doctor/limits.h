/* Each layer that narrows the devices, from the container inwards to the mask. */
#pragma once

#include "cli/doctor/lines.h"
#include "cli/doctor/result.h"

/**
 * The labels are `container`, `nodes`, `scheduler`, `allocation`, `lower mask`, `mask` and
 * `selector`. Adds `node-denied` to the findings where it applies.
 */
struct line *limits_make(struct arena *arena, struct doctor_result *result);
