/* Noticing what the loader has loaded and unloaded. */
#pragma once

/** Hooks the runtimes among the objects that are loaded so far. */
void scan_at_start(void);

/** The same for a dlopen(), one of whose objects is being initialised at @p caller. */
void scan_after_load(const void *caller);

/** Reports the runtimes that were loaded without any notice, if no other thread is left. */
void scan_at_exit(void);
