/*
 * Free devices on a shared server: `visshim run --gpus` and `visshim ps --devices`.
 *
 * There is no daemon and no shared file. Each job makes one file of its own in the lock folder, and
 * keeps it locked with flock(). The first line asks for devices, and the second names those that
 * the job holds. A job writes the second line and then reads all other files. If one of them names
 * the same device, it takes the line back. Of two jobs, the later to write sees the other's line,
 * so no device is held twice, and nobody ever waits for a lock that a stopped process has.
 */
#pragma once

#include "cli/json.h"
#include "cli/ps/processes.h"
#include "cli/run/run.h"
#include "cli/table.h"

/* take.c and show.c: the two commands. */

/** As launch_try(), but gives the launch as many free devices as @p typed says, and holds them. */
struct obstacle hold_launch(const struct invocation *invocation, const char *typed,
                            struct launch_request request, struct expectation expectation,
                            struct launch *launch);

/** What `visshim ps` shows. It is gathered as text and as JSON, and one of the two is printed. */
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
    const char *key; /**< The same in every container: `amd/0000:14:00.0`. */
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

/* job_file.c: the files in the lock folder. Functions return 0 or a negative errno. */

/** The ids of the jobs of --gpus around this process, outermost first: `k3Fq0a,ZZ81pw`. */
#define HOLD_VARIABLE "VISSHIM_HOLD"

struct job {
    const char *path;
    const char *id; /**< As in HOLD_VARIABLE, so it begins with the id of each job around it. */
    uid_t uid;
    int pid;             /**< 0 if it has none in our namespace. */
    long long start;     /**< Of that process, as process_start() gives it. */
    const char *command; /**< Untrusted. */
    long long arrival;   /**< In microseconds since 1970. It orders the queue. */
    long long since;     /**< When it began to hold or to wait, in seconds since 1970. */
    int count;
    /* By physical index. */
    bool wanted[INVENTORY_LIMIT];
    bool taken[INVENTORY_LIMIT];
    bool is_holding; /**< Otherwise it waits, and `taken` is for the caller to fill. */
    struct job *next;
    struct job *next_taker; /**< For the caller's list of the jobs that have devices. */
    /* Only in this process's own job. */
    int file;
    int request_size; /**< Of the file's first line. */
};

/** Makes the file of our own job, given `command`, `count` and `wanted`. */
int job_enter(struct arena *arena, const struct inventory *inventory, struct job *own);

/** Writes `taken` as the second line. */
int job_claim(struct arena *arena, const struct inventory *inventory, const struct job *own);

/** Takes the second line back, if there is one, and shows that the job still waits. */
int job_keep_waiting(const struct job *own);

/** Whether the process that became the job's command is still there. */
bool job_has_command(struct arena *arena, const struct job *job);

/** Whether @p one has arrived before @p other. */
bool job_is_before(const struct job *one, const struct job *other);

/** Adds the job at @p path to @p jobs by arrival, unless it has ended or is a stopped waiter. */
int job_read(struct arena *arena, const struct inventory *inventory, const char *path,
             struct job **jobs);

/** The same for the whole folder, into a new list. */
int jobs_read(struct arena *arena, const struct inventory *inventory, struct job **jobs);

/** What to tell the user about such an @p error. */
const char *lock_folder_fault(struct arena *arena, int error);

/* queue.c: whose turn it is. */

/** Waits, for as long as @p expectation allows, until @p own holds the devices in its `taken`. */
struct obstacle queue_wait(const struct invocation *invocation, const struct inventory *inventory,
                           struct expectation *expectation, struct job *own);

/*
 * holder.c: who has a device. These return a printable text, such as `ada, pid 4242, since
 * 2026-12-31 08:00: python train.py`, and append the same to @p array unless that is NULL.
 */

const char *describe_job(struct arena *arena, const struct job *job, json_t *array);

/** The jobs that hold the device, and the processes on it that none of those has started. */
const char *describe_holders(struct arena *arena, const struct inventory *inventory, int physical,
                             const struct job *jobs, json_t *array);

/** The @p size bytes of words that each end in a NUL, joined by blanks and cut after 2,000. */
const char *command_line(struct arena *arena, const char *words, size_t size);
