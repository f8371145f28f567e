/* VISSHIM_DEVICE=rank. On a runtime with no current device, a rank sees its own device alone. */
#pragma once

#include "core/plan/plan.h"

/** Whether the @p count devices were set aside for this rank, and are not the whole node's. */
bool rank_has_own_devices(const struct mask_plan *plan, int count);

/** The rank's logical index among @p count devices, which is not 0. May add `shared-device`. */
int rank_device(struct arena *arena, const struct mask_plan *plan, int count,
                struct finding **findings);

/** Narrows the plan's layers, if the settings and the vendor call for it. */
void narrow_to_rank(struct arena *arena, struct mask_plan *plan);
