/* What a running process has published of itself, which outweighs what doctor would predict. */
#pragma once

#include "cli/doctor/result.h"
#include "cli/doctor/target.h"
#include "cli/json.h"

/**
 * Completes a target that is a process. With a record, its environment gets the masks and settings
 * in force. Without one, a note says why, and how little is known.
 */
void running_read(struct arena *arena, struct target *target);

/** Puts the process's own devices and findings in the place of the predicted ones. */
void running_correct(struct arena *arena, struct target *target, const struct vendor *vendor,
                     struct doctor_result *result);

struct line *running_lines(struct arena *arena, const struct record *record);

json_t *running_json(const struct record *record);
