/* What the kernel's drivers tell of a process that has no record. */
#pragma once

#include "cli/ps/descriptors.h"

enum {
    DEVICES_UNKNOWN = -1,
};

struct devices {
    int count; /**< Or DEVICES_UNKNOWN. */
    struct record_device *items;
};

/** The GPUs of this machine, in the order of the vendor's management tool. */
struct gpu {
    const char *vendor;
    struct record_device device;
    long key; /**< amdkfd's gpu_id, or the minor number of NVIDIA's node. */
    struct gpu *next;
};

struct kernel_answer {
    const char *vendor; /**< NULL if nothing shows that the process uses an accelerator. */
    struct devices visible;
    struct devices used;
};

struct gpu *kernel_gpus(struct arena *arena);

/** Whether amdkfd's list of processes goes by the numbers that this one sees. */
bool kernel_shares_pids(void);

/** @p descriptors is NULL if they cannot be read; amdkfd tells of those processes too. */
struct kernel_answer kernel_ask(struct arena *arena, const struct gpu *gpus, int pid,
                                const struct descriptor *descriptors);
