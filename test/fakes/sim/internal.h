/* What the simulator's files ask of each other. */
#pragma once

#include <dlfcn.h>
#include <linux/kfd_ioctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "sim.h"

#define EXPORT __attribute__((visibility("default")))

/** The definition of @p function that this library hides. */
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum {
    FIRST_GPU_ID = 1000,
    FIRST_RENDER_MINOR = 128,
};

enum driver_state {
    DRIVER_WORKING,
    DRIVER_BROKEN,
    DRIVER_HUNG,
    DRIVER_ABSENT,
};

struct simulation {
    int gpus;
    uint64_t refused; /**< One bit for each GPU. */
    enum driver_state driver;
    bool has_real_nodes;
    bool has_partitions;
    bool buses_descend;
};

/** The settings, as read at load. A bad one ends the process. */
const struct simulation *simulation(void);

/** Whether @p path lies in the driver's part of sysfs. */
bool topology_contains(const char *path);

/** A stream over that file, or NULL with errno set. */
FILE *topology_open(const char *path);

/** The entries of that directory are the numbers below the result. -1 if there is none. */
int topology_count_entries(const char *path);

/** Returns 0 or a negative errno. */
int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *request);
void memory_free(const struct kfd_ioctl_free_memory_of_gpu_args *request);

/** Returns 0 or a negative errno. */
int queue_create(struct kfd_ioctl_create_queue_args *request);
void queue_destroy(const struct kfd_ioctl_destroy_queue_args *request);
