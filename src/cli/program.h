/* Finding a program, and whether the loader will put the shim into it. */
#pragma once

#include "cli/binary.h"

/** The file that execvp() would choose for @p name, or NULL. */
const char *program_find(struct arena *arena, const char *name);

/** What keeps the shim out of the file when this user runs it: "is static". NULL if nothing. */
const char *program_obstacle(struct arena *arena, const char *path, const struct binary *binary);

bool path_is_mounted_with(const char *path, unsigned long flag);
