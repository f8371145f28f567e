/* The environment, which the library shares with every other thread of the process. */
#pragma once

#include "util/environment.h"

/** The library's one lock. It is held to read or swap `environ`, and to change a session. */
void environ_lock(void);
void environ_unlock(void);

/** The masks that the process was started with, as typed; NULL if none or not known. */
char **environ_first_masks(struct arena *arena);

/** @p environment as the shim would have repaired it at load; NULL without memory. */
char **environ_repair(struct arena *arena, char *const *environment);

struct loan {
    char **original;
    char **lent;
    char **untouched; /**< A copy of `lent`, which setenv() would change in place. */
    struct edit *undo;
};

/**
 * Makes @p edits to the environment until environ_take_back(). Other threads may call getenv()
 * meanwhile, and may still be walking the array later, so @p arena must never be released.
 */
struct loan environ_lend(struct arena *arena, const struct edit *edits);
void environ_take_back(struct arena *arena, const struct loan *loan);
