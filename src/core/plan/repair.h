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

/**
 * The edits for a shell, in place of those. A script must find its variables as the user gave them,
 * or `set -u` may end it. So nothing is repaired, and an `all` that a parent removed is put back.
 */
struct edit *repair_shell(struct arena *arena, char *const *masks);

/** @p environment with the edits of repair_masks() made; NULL without memory. */
char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine);
