/*
 * Which process is on which device, read from /proc and /sys. No runtime is loaded, and no process
 * is stopped or traced.
 */
#pragma once

#include <sys/types.h>

#include "cli/command.h"
#include "core/record/record.h"
#include "probe/file.h"
#include "probe/gpus.h"

/* owner.c: whose a process is. */

struct owner {
    int pid;     /**< Of the process, even if a thread was asked for. */
    int thread;  /**< Read /proc/THREAD: /proc/PID is empty once the main thread has exited. */
    int own_pid; /**< In its own pid namespace. */
    int parent;
    uid_t uid;
    const char *command; /**< The short name, printable. */
};

/** Returns 0, or -ESRCH if there is no such process or only a zombie. */
int owner_read(struct arena *arena, int pid, struct owner *owner);

/** The printable name of the account, or its number. */
const char *user_name(struct arena *arena, uid_t uid);

/** When the process started, in clock ticks after boot; -1 if it has ended or is hidden. */
long process_start(struct arena *arena, int pid);

/** Whether the process has written over the environment that it started with, to set its title. */
bool owner_has_wiped_environment(struct arena *arena, int thread);

/** Whether we have a pid namespace of our own. Drivers name processes by the host's pids. */
bool in_container(void);

/* descriptors.c: what a process has open. */

#define RECORD_PATH "/memfd:" RECORD_NAME " (deleted)"

/** A device node, or a file that has the record's name. */
struct descriptor {
    int number;
    const char *path;
    struct descriptor *next;
};

/** Returns 0, -ENOENT if the process has gone, or another errno. */
int descriptors_read(struct arena *arena, int thread, struct descriptor **descriptors);

const struct descriptor *descriptors_find(const struct descriptor *descriptors, const char *path);

/** Returns 0; -ENOENT if the process has no record of its own; or an error of record_parse(). */
int descriptors_record(struct arena *arena, const struct owner *owner,
                       const struct descriptor *descriptors, struct record *record);

/** Why a record could not be read, given that error; NULL for -ENOENT. */
const char *record_fault_text(int status);

/* kernel.c: what the drivers tell. */

#define KFD_PROCESSES "/sys/class/kfd/kfd/proc"

/** In place of a partition's name: the card is split, and it is not known which part this is. */
#define SOME_PARTITION "?"

struct devices {
    int count;
    struct record_device *items; /**< NULL if the devices are not known. */
};

/** One process, and one vendor's devices. */
struct client {
    struct owner owner;
    struct descriptor *descriptors; /**< NULL if they cannot be read. */
    const struct vendor *driver;    /**< Whose driver the kernel shows that it uses, or NULL. */
    const char *job;                /**< Printable; NULL if it has none, or that is not known. */
    bool knows_job;
    const char *job_cgroup; /**< Slurm's name for the job's cgroup, or NULL. */
    const char *scope;      /**< Equal where mounts and cgroups are, and so device numbers. */
    const char *vendor;
    const char *source; /**< shim, kernel or environment */
    struct devices visible;
    struct devices used;
    const struct record *record; /**< If the source is the shim. */
    const char *remark;          /**< What could not be read of it, or NULL. */
    struct client *next;
};

/** Whether amdkfd shows the host's process @p pid at work on @p gpu. */
bool kernel_shows_use(struct arena *arena, const struct gpu *gpu, int pid);

/** Given `owner` and `descriptors`, fills in `driver`, `visible` and `used` where it can. */
void kernel_ask(struct arena *arena, const struct gpu *gpus, struct client *client);

/**
 * A container or a job under --isolate numbers its devices from 0. This gives @p device, of the
 * process that has @p descriptors, our own number and the kernel's address, if the kernel lists it.
 */
void kernel_identify(const struct gpu *gpus, const struct vendor *vendor,
                     const struct descriptor *descriptors, struct record_device *device);

/* process_table.c: all the processes that use an accelerator. */

struct process_table {
    const struct gpu *gpus;
    struct client *clients; /**< By pid. */
    int refused;            /**< How many processes we may not look into. */
};

/** Returns 0, or a negative errno if /proc cannot be listed. */
int process_table_read(struct arena *arena, struct process_table *processes);

/** A sentence on the processes that are missing from the table; NULL if all could be read. */
const char *process_table_gap(struct arena *arena, const struct process_table *processes);

/**
 * Looks at a process that process_table_read() may have passed over, and says whether it is a
 * client. It is one in any case if @p vendor is given, whose runtime it has mapped.
 */
bool process_table_include(struct arena *arena, struct process_table *processes, int pid,
                           const struct vendor *vendor);

/* overlap.c: devices that more than one job or user is on. */

struct overlap {
    const char *vendor;
    struct record_device device;
    /** False for one index under different scopes, or for unknown parts of one card. */
    bool is_certain;
    bool has_two_numbers; /**< Its clients give it different indices. */
    int count;
    const struct client **clients;
    struct overlap *next;
};

struct overlap *overlaps_find(struct arena *arena, const struct process_table *processes);

/** `amd device 6 (0000:16:00.0)` */
const char *overlap_device(struct arena *arena, const struct overlap *overlap);

/**
 * `4242 (ada, job 4711), 4250 (bob)`: all its clients if @p pid is 0, else those of other jobs than
 * that process's. It is "" if that process is not on the device.
 */
const char *overlap_clients(struct arena *arena, const struct overlap *overlap, int pid);
