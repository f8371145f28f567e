/* The processes of this machine that use an accelerator. No runtime is loaded. */
#pragma once

#include "cli/ps/kernel.h"
#include "cli/ps/owner.h"

enum source {
    SOURCE_SHIM,
    SOURCE_KERNEL,
    SOURCE_ENVIRONMENT,
};

/** One process, and one vendor's devices. */
struct client {
    struct owner owner;
    const char *job; /**< Printable; NULL if it has none, or that is not known. */
    bool knows_job;
    const char *scope;
    const char *vendor;
    enum source source;
    struct devices visible;
    struct devices used;
    const struct record *record; /**< With SOURCE_SHIM. */
    const char *remark;          /**< What could not be read of it, or NULL. */
    struct client *next;
};

struct process_table {
    const struct gpu *gpus;
    struct client *clients; /**< In the order of /proc, which is by pid. */
    int refused;            /**< How many processes we may not look into. */
};

/** Returns 0, or a negative errno if /proc cannot be listed. */
int process_table_read(struct arena *arena, struct process_table *processes);

/** Whether process @p pid is a client. It is looked at, if process_table_read() passed over it. */
bool process_table_include(struct arena *arena, struct process_table *processes, int pid);

/** Adds a process that has mapped the runtime of @p vendor, but shows no other sign of using it. */
void process_table_add(struct arena *arena, struct process_table *processes,
                       const struct owner *owner, const struct vendor *vendor);

/** Why a record could not be read, given the error of descriptors_record(); NULL for -ENOENT. */
const char *record_fault_text(int status);
