/*
 * The masks that a scheduler gave a job, noted by its first process. A script may overwrite them
 * before any program uses a device. Unlike an allocation, the note limits nothing.
 */
#pragma once

#include "core/mask/layers.h"
#include "util/environment.h"
#include "util/machine.h"

#define JOB_MASKS_VARIABLE "VISSHIM_JOB_MASKS"

/** Adds the note, in a job that has masks but neither an allocation nor a note of its own. */
void job_masks_note(struct arena *arena, char *const *environment, const struct machine *machine,
                    struct edit **edits);

/** The devices in the note; no mask without one, or if it is of another host, job or step. */
struct mask job_masks_devices(struct arena *arena, const struct vendor *vendor,
                              char *const *environment, const struct machine *machine);
