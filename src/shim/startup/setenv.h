/*
 * Hooks for libc's functions that change the environment, in a process that has a runtime. They
 * take the environment's lock, keep the views current, and tell of a mask that has changed.
 */
#pragma once

#include <stdint.h>

enum {
    SETENV_HOOK_COUNT = 4,
};

struct setenv_hook {
    const char *name;
    uintptr_t hook;
    _Atomic uintptr_t *real; /**< To be set before anything can call `hook`. */
};

/** @p index is below SETENV_HOOK_COUNT. */
struct setenv_hook setenv_hook(int index);
