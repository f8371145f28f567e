/* Step 1: the repairs made to the real environment before main, while no vendor is known. */
#pragma once

#include "registry/vendor.h"
#include "util/environment.h"

/**
 * The edits that VISSHIM_MODE=enforce makes to @p environment. `strict` makes only those of
 * written_update(), and other modes none. Repairing the result again gives none.
 *
 * Children inherit these, and a script may change any variable next. So a cure that is right only
 * beside another variable, such as that of a double mask, belongs in the plan and never here.
 *
 * A repair leaves a note, VISSHIM_REPAIRED_<variable>, from which mask_plan_make() names it in this
 * process and in its children. Returns 0 or -ENOMEM.
 * @p masks is the environment_masks() of @p environment.
 */
int repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                 const struct machine *machine, struct edit **edits);

/** @p environment with those edits made; NULL without memory. */
char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine);

#define REPAIR_NOTE_PREFIX "VISSHIM_REPAIRED_"

/** Whether @p name holds what a repair wrote. If so, gives its earlier value, or NULL. */
bool repair_recall(struct arena *arena, char *const *environment, const char *name,
                   const char **typed);

/** Whether the allocation stands in for a mask that someone removed, and nobody has set since. */
bool repair_restored(struct arena *arena, const struct vendor *vendor, char *const *environment);
