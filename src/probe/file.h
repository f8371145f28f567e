/* Reading all of a file, a pipe or a /proc entry. */
#pragma once

#include "util/arena.h"

struct contents {
    char *bytes; /**< A NUL follows them. */
    size_t size;
};

/** Returns 0; -EFBIG as soon as it is over @p limit; or another errno. */
int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents);

int file_read_descriptor(struct arena *arena, int file, size_t limit, struct contents *contents);
