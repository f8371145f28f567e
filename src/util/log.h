/* Writing `visshim[host:pid] label: text` lines. Nothing here raises a signal or can be cancelled.
 */
#pragma once

#include <stdbool.h>

#include "util/arena.h"

/**
 * Appends a line to the file that @p pattern names, once its %p and %h are expanded. Returns false
 * if that failed, or @p pattern is NULL.
 */
bool log_to_file(struct arena *arena, const char *pattern, const char *label, const char *text);

void log_to_stderr(struct arena *arena, const char *label, const char *text);
