/* Whether the loader will take the shim. Where it cannot, it only warns and runs on. */
#pragma once

#include "core/findings/finding.h"

/** The real path of the shim that came with this executable; NULL, with @p problem, if unfit. */
const char *launch_find_shim(struct arena *arena, const char **problem);

/** Adds `not-hooked` if the shim cannot enter the program that PATH gives for @p name. */
void launch_check_command(struct arena *arena, const char *name, struct finding **findings);
