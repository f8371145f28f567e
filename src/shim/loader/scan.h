/* Noticing what the loader has loaded and unloaded. */
#pragma once

/** Hooks the runtimes among the objects that the process started with. */
void scan_at_start(void);

/** The same for a dlopen(), one of whose objects is being initialised at @p caller. */
void scan_after_load(const void *caller);

/** Reports the runtimes that were loaded without any notice. */
void scan_at_exit(void);

/** The file that holds @p address, or NULL. It is valid while that file is loaded. */
const char *scan_file_at(const void *address);
