/* Searching a file line by line, with no stdio and no mark on errno. */
#pragma once

#include "util/arena.h"

/** The first line of @p path that @p matches, without its newline; or NULL. */
char *line_search(struct arena *arena, const char *path,
                  bool (*matches)(const char *line, const void *wanted), const void *wanted);

/** The first line of @p path that begins with @p prefix, or NULL. */
char *line_starting(struct arena *arena, const char *path, const char *prefix);
