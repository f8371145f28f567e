/*
 * `--visible closest`: which device each rank of a node gets.
 *
 * Ranks do not talk to each other. So each one works out the same table, from facts that they all
 * share, and takes its own row. The table has every device once, so two ranks cannot collide.
 */
#pragma once

#include "util/arena.h"

enum {
    CPU_LIMIT = 8192, /**< The most CPUs that Linux can be built for. */
};

/** A set of CPUs. `{0}` is empty. sched_getaffinity() can fill it. */
struct cpus {
    unsigned long words[CPU_LIMIT / (8 * sizeof(unsigned long))];
};

/** Reads a list such as `0-15,64-79`. It stops at the first text that does not fit. */
struct cpus cpus_from_list(const char *list);

const char *cpus_to_list(struct arena *arena, const struct cpus *cpus);

/** The lowest CPU; CPU_LIMIT if there is none. */
int cpus_first(const struct cpus *cpus);

/** How many CPUs are in both. */
int cpus_in_common(const struct cpus *one, const struct cpus *other);

/** Adds the CPUs to which srun binds local task @p rank. Returns false if srun does not say. */
bool cpus_add_slurm_task(struct cpus *cpus, char *const *environment, int rank);

/** The CPUs that are near a device. Both sets are empty if the kernel does not know. */
struct device_place {
    struct cpus numa_node;
    struct cpus socket;
};

/** With --ranks-per-gpu K, a "rank" here stands for K neighbouring ranks. */
struct node_layout {
    int device_count; /**< At least 1. */
    const struct device_place *devices;
    int rank_count; /**< 1 to device_count. */
    /** The CPUs of each rank, or NULL if the launcher does not state them. */
    const struct cpus *rank_cpus;
};

/** Each rank's index into `devices`, followed by the unused indices. NULL without memory. */
const int *closest_table(struct arena *arena, const struct node_layout *node);
