/* `doctor FILE`: what the file adds to the report on each of its environments. */
#pragma once

#include "cli/doctor/report.h"

/**
 * A @p path of `-` is standard input. @p format may be NULL. Returns 0, or an exit status once it
 * has said why.
 */
int file_case_read(const struct invocation *invocation, const char *path, const char *format,
                   struct env_file *file);

struct target file_case_target(struct arena *arena, const struct env_file *file,
                               struct file_environment *environment);

/** Whether the environment has a `doubt`, and not every mask is set again after that. */
bool file_case_is_doubtful(const struct report *report);

/** Joins the file's own findings to the result's, and gives each its line and its fix. */
void file_case_finish(struct arena *arena, struct report *report);

/* In file_report.c: the usual report for one environment, and a short one for each of several. */

void file_report_print_text(struct arena *arena, const struct report *reports, int count);
void file_report_print_json(struct arena *arena, const struct report *reports, int count);
