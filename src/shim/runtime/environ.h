/*
 * The process's real environment. Before glibc 2.41, setenv() frees the array while others may be
 * reading it, so in a process with a runtime it takes the shim's lock too: see startup/setenv.c.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "shim/report/lock.h"
#include "util/environment.h"

/** The masks and settings that the process started with, once repaired; NULL if none. */
extern char *const *environ_at_start;

/** A deep copy; NULL without memory. */
char **environ_copy(struct arena *arena);

/** Whether the environment still has the contents of @p copy. */
bool environ_equals(char *const *copy);

/** Quick, but blind to a string that is overwritten in place. */
uintptr_t environ_digest(void);

/** Whether some vendor reads the variable @p name as a mask. */
bool variable_is_mask(const char *name);

/** How often setenv(), putenv(), unsetenv() or clearenv() has changed a mask. */
extern _Atomic uint32_t environ_mask_changes;
