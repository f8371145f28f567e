/* VISSHIM_DEVICE=rank on a runtime with no current device: the rank sees its own device alone. */
#pragma once

#include "core/plan.h"

/** Narrows the plan's layers, if the settings and the vendor call for it. */
void narrow_to_rank(struct arena *arena, struct mask_plan *plan);
