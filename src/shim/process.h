/* What the shim knows of the process as a whole. Set before main, or in a forked child. */
#pragma once

#include <stdbool.h>

struct process_state {
    /** The masks and settings that it started with, once repaired; NULL if none. */
    char *const *started_with;
    /** Descriptor 2 was closed at the start, so by now it may be one of the program's files. */
    bool lacks_stderr;
    bool is_forked;
};

extern struct process_state process;
