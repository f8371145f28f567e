#pragma once

#include "core/arena.h"

/** The file's bytes, with a NUL after them; NULL if it cannot be read. Works under /proc too. */
char *file_read(struct arena *arena, const char *path, size_t *size);
