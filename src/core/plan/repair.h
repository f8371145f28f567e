/* Step 1: the repairs made to the real environment before main, while no vendor is known. */
#pragma once

#include "core/record/written.h"

/**
 * The edits that VISSHIM_MODE=enforce makes to @p environment. `strict` makes only those of
 * written_update(), and other modes none. Repairing the result again gives none.
 *
 * Children inherit these, and a script may change any variable next. So a correction that is right
 * only beside another variable, such as that of a double mask, belongs in the plan and never here.
 *
 * @p masks is the environment_masks() of @p environment. Returns NULL without memory.
 */
struct edit *repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                          const struct machine *machine);

/** @p environment with those edits made; NULL without memory. */
char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine);
