/*
 * The process's real environment. Before glibc 2.41, setenv() frees the array while others may be
 * reading it, so in a process with a runtime it takes this lock too: see setenv.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/environment.h"

/** The shim's one lock. A thread may take it again. Its holder calls no runtime and no loader. */
void environ_lock(void);
void environ_unlock(void);

/** In a forked child, whose parent's other threads may have held the lock. */
void environ_note_fork(void);

/** A deep copy; NULL without memory. */
char **environ_copy(struct arena *arena);

/** Whether the environment still has the contents of @p copy. */
bool environ_equals(char *const *copy);

/** Quick, but blind to a string that is overwritten in place. */
uintptr_t environ_digest(void);

/** Whether some vendor reads the variable @p name as a mask. */
bool variable_is_mask(const char *name);

/** How often setenv() or its kin have changed a mask. */
extern _Atomic uint32_t environ_mask_changes;
