/* Noticing what the loader has loaded and unloaded. */
#pragma once

#include "elf/patch.h"

/**
 * Hooks the runtimes among the objects that are loaded so far. If the program defines the load
 * callback itself, @p callback takes its place for the libraries that come later.
 */
void scan_at_start(const struct redirect *callback);

/** The same for a dlopen(), one of whose objects is being initialised at @p caller. */
void scan_after_load(const void *caller);

/** Reports the runtimes that were loaded without any notice, if no other thread is left. */
void scan_at_exit(void);
