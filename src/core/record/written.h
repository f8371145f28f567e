/*
 * A mask that visshim wrote gives way to any that a launcher sets later, in another of the vendor's
 * variables. Each has a note, VISSHIM_WRITTEN_<variable>=vendor:mask:lower:value: the mask as it
 * was written, the lower mask that it counted within, and what visshim last left in the variable.
 */
#pragma once

#include "registry/vendor.h"
#include "util/environment.h"

#define WRITTEN_NOTE_PREFIX "VISSHIM_WRITTEN_"

/** Adds the note for the value that @p name has in @p environment, if the vendor needs one. */
void written_note(struct arena *arena, struct edit **edits, const struct vendor *vendor,
                  char *const *environment, const char *name);

/** Whether @p name holds what visshim left there. */
bool written_holds(struct arena *arena, char *const *environment, const char *name);

/** The edits that make each such mask give way, or come back once its rival has gone. */
struct edit *written_update(struct arena *arena, char *const *environment);
