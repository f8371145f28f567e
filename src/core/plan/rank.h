/* VISSHIM_DEVICE=rank. On a runtime with no current device, a rank sees its own device alone. */
#pragma once

#include "core/plan/plan.h"

/** Whether the @p count devices were set aside for this rank, and are not the whole node's. */
bool rank_has_own_devices(const struct mask_plan *plan, int count);

/**
 * The rank's logical index when all ranks of the node share @p count devices, which is not 0. With
 * too many ranks it adds `shared-device` to @p findings, unless that is NULL.
 */
int rank_share(struct arena *arena, const struct mask_plan *plan, int count,
               struct finding **findings);

/** The same, but with no finding if rank_has_own_devices(). */
int rank_device(struct arena *arena, const struct mask_plan *plan, int count,
                struct finding **findings);

/** Narrows the plan's layers, if the settings and the vendor call for it. */
void narrow_to_rank(struct arena *arena, struct mask_plan *plan);
