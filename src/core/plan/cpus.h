/* Sets of CPUs, and the ways in which the kernel and Slurm write them. */
#pragma once

#include "util/arena.h"

enum {
    CPU_LIMIT = 8192, /**< The most that Linux can be built for. */
};

/** `{0}` is empty. sched_getaffinity() can fill it. */
struct cpus {
    unsigned long words[CPU_LIMIT / (8 * sizeof(unsigned long))];
};

/** Reads a list such as `0-15,64-79`, as far as it is one. */
struct cpus cpus_from_list(const char *list);

const char *cpus_to_list(struct arena *arena, const struct cpus *cpus);

/** The lowest CPU; CPU_LIMIT if there is none. */
int cpus_first(const struct cpus *cpus);

/** How many CPUs are in both. */
int cpus_in_common(const struct cpus *one, const struct cpus *other);

/** Adds the CPUs to which srun binds local task @p rank. Returns false if it does not say. */
bool cpus_add_slurm_task(struct cpus *cpus, char *const *environment, int rank);
