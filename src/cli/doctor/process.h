/* A running process, as /proc shows it. It is neither stopped nor traced. */
#pragma once

#include "cli/elf_file.h"

struct process {
    int pid;
    const char *name;   /**< The short name, already escaped. */
    char **environment; /**< The variables that it started with. */
    /** The files that it has mapped as code. One that cannot be read has no path. */
    struct elf_file *libraries;
    bool has_shim;
    bool has_other_mounts; /**< It is in another mount namespace, as in a container. */
};

/** Returns 0, -ESRCH for no process, a zombie or a kernel thread, or another negative errno. */
int process_read(struct arena *arena, int pid, struct process *process);
