/* A running process, as /proc shows it. It is neither stopped nor traced. */
#pragma once

#include "cli/elf_file.h"

struct process {
    int pid;
    const char *name;   /**< Escaped. */
    char **environment; /**< As it started. */
    /** The files that it has mapped as code. One that cannot be read has no path. */
    struct elf_file *libraries;
    bool has_shim;
    bool has_other_mounts; /**< It sees other files than we do, as in a container. */
};

/** Returns 0; -ESRCH if there is none, or only a zombie or a kernel thread; or another errno. */
int process_read(struct arena *arena, int pid, struct process *process);
