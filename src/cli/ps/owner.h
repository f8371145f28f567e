/* Whose a process is, and what /proc still has of its environment. */
#pragma once

#include <sys/types.h>

#include "util/arena.h"

struct owner {
    int pid;     /**< Of the process, even if a thread was asked for. */
    int own_pid; /**< In its own namespace. */
    int parent;
    uid_t uid;
    /* Printable. */
    const char *user;
    const char *command;
};

/** Returns 0, or -ESRCH if there is no such process or only a zombie. */
int owner_read(struct arena *arena, int pid, struct owner *owner);

/** The job that its cgroup is named for, as Slurm does it; or NULL. */
const char *owner_cgroup_job(struct arena *arena, int pid);

/** Equal for processes that have the same mounts and cgroups, and so number devices alike. */
const char *owner_scope(struct arena *arena, int pid);

/** Whether the process has written over the environment that it started with, to set its title. */
bool owner_has_wiped_environment(struct arena *arena, int pid);
