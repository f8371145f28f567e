/* The process's real environment, which other threads may change at any time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/environment.h"

/** Makes @p edits, without setenv(): shells replace that with their own. Returns 0 or -ENOMEM. */
int environ_install(struct arena *arena, const struct edit *edits);

/** A deep copy; NULL without memory. */
char **environ_copy(struct arena *arena);

/** Whether the environment still has the contents of @p copy. */
bool environ_equals(char *const *copy);

/** A digest of the array's pointers: quick, but blind to a string that is overwritten in place. */
uintptr_t environ_digest(void);

/**
 * A number that changes whenever a mask may have been set, replaced or removed. It takes constant
 * time while nothing changes, and so misses a string that is overwritten in place.
 */
uint32_t environ_version(void);
