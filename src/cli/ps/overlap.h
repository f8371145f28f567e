/* Devices that more than one job or user is on. */
#pragma once

#include "cli/ps/process_table.h"

struct overlap {
    const char *vendor;
    int physical;            /**< As this process would number it; negative if not known. */
    const char *pci_address; /**< Or NULL. */
    /** False for one index with no address, under mounts or cgroups that may number it apart. */
    bool is_certain;
    int count;
    const struct client **clients;
    struct overlap *next;
};

struct overlap *overlaps_find(struct arena *arena, const struct process_table *processes);

/** The process @p pid among those of the overlap, or NULL. */
const struct client *overlap_client(const struct overlap *overlap, int pid);

/** Whether the two belong to different users or jobs. */
bool clients_are_strangers(const struct client *one, const struct client *other);

/** `amd device 6 (0000:16:00.0)` */
const char *overlap_device(struct arena *arena, const struct overlap *overlap);

/** `4242 (ada, job 4711)` */
const char *client_describe(struct arena *arena, const struct client *client);
