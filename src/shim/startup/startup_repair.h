/* Repairing the real environment, before main() and before any constructor. */
#pragma once

#include "util/arena.h"

/** @p masks is the environment_masks() of `environ`, and like @p arena lasts for good. */
void startup_repair(struct arena *arena, char *const *masks);
