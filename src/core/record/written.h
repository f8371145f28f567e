/*
 * Which masks visshim wrote, and why. A child needs that to report a repair that its parent made,
 * and to let a launcher overrule a mask that only visshim set.
 *
 * The notes are the rows of one word (word.h), at most one for each variable. A note is outdated
 * once the variable holds anything else than visshim left there.
 */
#pragma once

#include "core/mask/mask.h"

#define WRITTEN_VARIABLE "VISSHIM_WRITTEN"

enum written_reason {
    WRITTEN_REPAIRED,         /**< Its spelling was corrected, as from "0-2" to "0,1,2". */
    WRITTEN_LAUNCHED,         /**< It is the list of `visshim run --visible`. */
    WRITTEN_RESTORED,         /**< It was removed, and was put back from the allocation. */
    WRITTEN_RESTORED_IN_RANK, /**< As WRITTEN_RESTORED, in a process that had LOCAL_RANK. */
};

struct written_note {
    const char *name;
    enum written_reason reason;
    const char *typed; /**< What a repair found in the variable, or NULL. */
    /** If set, a later mask in another of this vendor's variables overrules this mask. */
    const struct vendor *vendor;
    const char *value; /**< What visshim left in the variable; NULL if it removed the variable. */
    const char *lower; /**< The vendor's lower mask at that time, or NULL. */
    struct written_note *next;
};

/** The notes in @p environment that are not outdated. */
struct written_note *written_read(struct arena *arena, char *const *environment);

/**
 * Adds to @p edits the change that stores @p note. Its `value` and `lower` are taken from
 * @p environment with @p edits made.
 */
void written_add(struct arena *arena, struct edit **edits, char *const *environment,
                 struct written_note note);

/** Adds to @p edits the change that deletes the note on @p name, if there is one. */
void written_forget(struct arena *arena, struct edit **edits, char *const *environment,
                    const char *name);

/** Whether @p name holds a mask that visshim chose, and not one that somebody else typed. */
bool written_by_visshim(struct arena *arena, char *const *environment, const char *name);

/** What @p name held before its spelling was corrected; or, if it was not, what it holds now. */
const char *written_typed(struct arena *arena, char *const *environment, const char *name);

/** Whether visshim has restored a removed mask from the allocation, and it still applies. */
bool written_is_restored(struct arena *arena, const struct vendor *vendor,
                         char *const *environment);

/**
 * The edits that let later masks overrule those that visshim wrote. After `--visible 4,5` on AMD, a
 * launcher's CUDA_VISIBLE_DEVICES=5 takes effect only once our HIP_VISIBLE_DEVICES is removed. The
 * edits also delete the notes that are outdated.
 */
struct edit *written_update(struct arena *arena, char *const *environment);
