/* Programs that reach a vendor's devices through its lower layer, and not through its runtime. */
#pragma once

#include "core/plan/plan.h"

/** Whether the library at @p path computes through the lower layer. */
bool bypass_is_offloader(const struct lower_layer *layer, const char *path);

/** `mask-bypassed`, if the @p count devices that the lower layer shows to @p file are too many. */
void bypass_check_count(struct arena *arena, struct finding **findings,
                        const struct mask_plan *plan, const char *file, int count);

/** The same for a file that has not run, unless the lower mask says all that the others do. */
void bypass_check_file(struct arena *arena, struct finding **findings, const struct layers *layers);

/** What the sibling runtime is to read in place of a mask that repeats the lower one; or NULL. */
const char *bypass_sibling_mask(struct arena *arena, const struct mask_plan *plan);

/** `double-mask` for that, which concerns only a program that calls the sibling. */
void bypass_check_sibling(struct arena *arena, struct finding **findings,
                          const struct mask_plan *plan);
