/* `doctor --env-file`: what the file adds to the report on each of its environments. */
#pragma once

#include "cli/doctor/report.h"

/** A @p path of `-` is standard input. Returns 0, or an exit status once it has said why. */
int file_case_read(const struct invocation *invocation, const char *path, struct env_file *file);

void file_case_target(struct arena *arena, const struct env_file *file,
                      const struct file_environment *environment, struct target *target);

/**
 * How many devices the container of @p report is given, or 0 if the file does not tell. A
 * container numbers them from 0, so it is a machine of its own with that many.
 */
int file_case_devices(struct arena *arena, struct report *report);

/** Adds the file's own faults to the findings, and gives each its line and its fix. */
void file_case_finish(struct arena *arena, struct report *report);
