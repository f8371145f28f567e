/*
 * Free devices on a shared server: `visshim run --gpus` and `visshim ps --devices`.
 *
 * There is no daemon and no shared file. Each job makes one file of its own in the lock folder, and
 * keeps it locked with flock(). The first line asks for devices, and the second names those that
 * the job holds. A job writes the second line and then reads all other files. If one of them names
 * the same device, it removes its line again. Of two jobs, the later to write sees the other's
 * line, so no device is held twice, and nobody waits for a lock that a stopped process holds.
 */
#pragma once

#include "cli/json.h"
#include "cli/ps/processes.h"
#include "cli/run/run.h"
#include "cli/table.h"

/* take.c and show.c: the two commands. */

/** As launch_try(), but first takes and holds free devices. @p typed is the N of `--gpus N`. */
struct obstacle hold_launch(const struct invocation *invocation, const char *typed,
                            struct launch_request request, struct expectation expectation,
                            struct launch *launch);

/** The output of `visshim ps`. It is built both as text and as JSON, and one of them is printed. */
struct listing {
    struct table table;
    json_t *rows;
    const char *footer; /**< The lines below the table: shared devices, or jobs that wait. */
    json_t *footer_rows;
    json_t *notes; /**< What could not be read. In text, they go to stderr. */
};

/** `visshim ps --devices`. @p vendor_name may be NULL. Returns 0, or an exit status. */
int hold_list_devices(const struct invocation *invocation, const char *vendor_name,
                      struct listing *listing);

/* inventory.c: the devices of one vendor, and what the driver says of them. */

enum {
    INVENTORY_LIMIT = 256,
    PROCESS_LIMIT = 512,
    COMMAND_LIMIT = 2000,
};

struct device_use {
    bool is_known; /**< The driver has named every compute process on the device. */
    int process_count;
    int pids[PROCESS_LIMIT]; /**< 0 for one that has no pid in our namespace. */
    /* In bytes; -1 if not known. */
    long memory_used;
    long memory_total;
};

struct inventory_device {
    const char *key; /**< Names it alike in every container: `amd/0000:14:00.0`. */
    /* These four are NULL if not known. */
    const char *pci_address;
    const char *name;
    const struct gpu *gpu;
    void *nvml_handle;
    struct device_use use; /**< As of the last inventory_ask(). */
};

struct inventory {
    const struct vendor *vendor;
    int count;
    struct inventory_device *devices; /**< By physical index. */
    bool has_slices; /**< A card is split by MIG, which changes what every index means. */
    bool has_tiles;  /**< A card has tiles, which the runtime may count in place of cards. */
    void *nvml;      /**< NVIDIA's management library, once it has started. */
};

struct inventory inventory_open(struct arena *arena, const struct vendor *vendor);
void inventory_close(const struct inventory *inventory);

/** The physical index of the device at @p pci_address, or -1. */
int inventory_find(const struct inventory *inventory, const char *pci_address);

/** Asks the driver, and fills in the `use` of each device. Returns whether all are known. */
bool inventory_ask(struct arena *arena, const struct inventory *inventory);

/** What to tell the user about a device whose use is not known. */
const char *unknown_use_warning(struct arena *arena, const struct vendor *vendor);

/* job_file.c: the files in the lock folder. A function that returns int gives 0 or -errno. */

/** The ids of the `--gpus` jobs that this process runs inside, outermost first: `k3Fq0a,ZZ81pw`. */
#define HOLD_VARIABLE "VISSHIM_HOLD"

struct job {
    const char *path;
    const char *id; /**< As in HOLD_VARIABLE: the ids of the enclosing jobs, then its own. */
    uid_t uid;
    int pid;             /**< 0 if it has none in our namespace. */
    long long start;     /**< When `pid` started, from process_start(). */
    const char *command; /**< Untrusted. */
    long long arrival;   /**< In microseconds since 1970. It orders the queue. */
    long long since;     /**< When it began to hold or to wait, in seconds since 1970. */
    int count;           /**< The N of `--gpus N`. */
    /* The devices that it may choose from, and those that it has, by physical index. */
    bool wanted[INVENTORY_LIMIT];
    bool taken[INVENTORY_LIMIT];
    bool is_holding; /**< If false, the job waits, and queue.c fills in `taken`. */
    struct job *next;
    struct job *next_taker; /**< For queue.c's list of the jobs that have or will get devices. */
    /* These two are set only in this process's own job. */
    int file;
    int request_size; /**< The length of the file's first line. */
};

/** Creates and locks our job's file. Set `command`, `count` and `wanted` in @p own first. */
int job_enter(struct arena *arena, const struct inventory *inventory, struct job *own);

/** Claims the devices in `taken`, by writing them as the file's second line. */
int job_claim(struct arena *arena, const struct inventory *inventory, const struct job *own);

/** Removes the second line, if any, and touches the file to show that the job still waits. */
int job_keep_waiting(const struct job *own);

/** Whether the process that became the job's command is still there. */
bool job_has_command(struct arena *arena, const struct job *job);

/** Whether @p one has arrived before @p other. */
bool job_is_before(const struct job *one, const struct job *other);

/** Inserts the job at @p path into @p jobs, by arrival. Skips an ended job or a stopped waiter. */
int job_read(struct arena *arena, const struct inventory *inventory, const char *path,
             struct job **jobs);

/** Makes a new list by calling job_read() on each job's file in the lock folder. */
int jobs_read(struct arena *arena, const struct inventory *inventory, struct job **jobs);

/** The message for a negative errno from these functions. */
const char *lock_folder_fault(struct arena *arena, int error);

/* queue.c: which waiting job gets the free devices. */

/** Waits, for as long as @p expectation allows, until @p own holds the devices in its `taken`. */
struct obstacle queue_wait(const struct invocation *invocation, const struct inventory *inventory,
                           struct expectation *expectation, struct job *own);

/*
 * holder.c: who has a device. The describe_*() functions return a printable text, such as `ada, pid
 * 4242, since 2026-12-31 08:00: python train.py`, and add it as JSON to a non-NULL @p array.
 */

const char *describe_job(struct arena *arena, const struct job *job, json_t *array);

/** Describes the jobs that hold the device, and any other process that runs on it. */
const char *describe_holders(struct arena *arena, const struct inventory *inventory, int physical,
                             const struct job *jobs, json_t *array);

/** Joins NUL-separated @p words, as in /proc/PID/cmdline, with blanks. Cuts at 2,000 bytes. */
const char *command_line(struct arena *arena, const char *words, size_t size);
