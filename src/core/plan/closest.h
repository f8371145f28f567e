/*
 * `--visible closest`: which device each rank of a node gets.
 *
 * Ranks do not talk to each other. So each one works out the same table, from facts that they all
 * share, and takes its own row. The table has every device once, so two ranks cannot collide.
 */
#pragma once

#include "core/plan/cpus.h"

/** Where a device is. Both sets are empty if the kernel does not know. */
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

/** For each rank, an index into `devices`; after `rank_count`, those left over. NULL without
 * memory. */
const int *closest_table(struct arena *arena, const struct node_layout *node);
