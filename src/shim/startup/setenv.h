/*
 * Hooks for libc's functions that change the environment, in a process that has a runtime. They
 * take the environment's lock, keep the views current, and tell of a mask that has changed.
 */
#pragma once

#include "elf/patch.h"

enum {
    SETENV_HOOK_COUNT = 4,
};

/** @p index is below SETENV_HOOK_COUNT. */
struct redirect setenv_hook(int index);
