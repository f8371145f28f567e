/* Reading all of a file, a pipe or a /proc entry. */
#pragma once

#include "util/arena.h"

struct contents {
    char *bytes; /**< A NUL follows them. */
    size_t size;
};

/** Returns 0; -EFBIG as soon as it is over @p limit; or another errno. */
int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents);

/** The environment that a process started with; @p pid is 0 for this one. Returns 0 or an errno. */
int file_read_environment(struct arena *arena, int pid, char ***environment);

int file_read_descriptor(struct arena *arena, int file, size_t limit, struct contents *contents);

/** The file that a @p line of /proc/PID/maps maps as code, or NULL. */
const char *mapped_code(const char *line);
