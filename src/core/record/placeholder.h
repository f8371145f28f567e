/*
 * To set its title, a program reuses the strings behind argv, as far as `environ` lists them
 * without a gap. A repaired variable's old string therefore stays in the list, under another name
 * of the same length: HIP_VISIBLE_DEVICES becomes VISSHIM_WAS_HIP_VIS.
 */
#pragma once

#include <stdbool.h>

#include "util/arena.h"

#define PLACEHOLDER_PREFIX "VISSHIM_WAS_"

/** Renames @p entry, a `NAME=value`, in place. Returns false if the name is too short for that. */
bool placeholder_make(char *entry);

/** Gives back their names to the masks in @p entries, which were read from /proc/PID/environ. */
void placeholders_undo(char **entries);
