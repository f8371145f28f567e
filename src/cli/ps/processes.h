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

/* owner.c: the user, parent and name of a process. */

struct owner {
    int pid;     /**< Of the process, even if a thread was asked for. */
    int thread;  /**< A live thread, for reading /proc: /proc/PID is empty once main exits. */
    int own_pid; /**< The pid as the process sees it, in its own pid namespace. */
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

/** Whether we are outside the host's pid namespace. Drivers name processes by the host's pids. */
bool in_container(void);

/* descriptors.c: what a process has open. */

#define RECORD_PATH "/memfd:" RECORD_NAME " (deleted)"

/** An open device node, or an open file that has the name of the shim's record. */
struct descriptor {
    int number;
    const char *path;
    struct descriptor *next;
};

/** Returns 0, -ENOENT if the process has gone, or another errno. */
int descriptors_read(struct arena *arena, int thread, struct descriptor **descriptors);

const struct descriptor *descriptors_find(const struct descriptor *descriptors, const char *path);

/** Reads the shim's record. Returns 0, -ENOENT if there is none, or record_parse()'s error. */
int descriptors_record(struct arena *arena, const struct owner *owner,
                       const struct descriptor *descriptors, struct record *record);

/** The reason for an error of descriptors_record(), as a phrase; NULL for -ENOENT. */
const char *record_fault_text(int status);

/* kernel.c: what the kernel's drivers show about a process. */

#define KFD_PROCESSES "/sys/class/kfd/kfd/proc"

/** In place of a partition's name: the card is split, and it is not known which part this is. */
#define SOME_PARTITION "?"

struct devices {
    int count;
    struct record_device *items; /**< NULL if the devices are not known. */
};

/** A process and its devices of one vendor: one row of `visshim ps`. */
struct client {
    struct owner owner;
    struct descriptor *descriptors; /**< NULL if they cannot be read. */
    const struct vendor *driver;    /**< The vendor whose driver it has open, or NULL. */
    const char *job;                /**< Printable; NULL if it has none, or that is not known. */
    bool knows_job;
    const char *job_cgroup; /**< Slurm's name for the job's cgroup, or NULL. */
    const char *scope;      /**< Its mounts and cgroups. Equal scopes number devices alike. */
    const char *vendor;
    const char *source; /**< Where the facts come from: "shim", "kernel" or "environment". */
    struct devices visible;
    struct devices used;
    const struct record *record; /**< Set if `source` is "shim". */
    const char *remark;          /**< What could not be read about the process, or NULL. */
    struct client *next;
};

/** Whether amdkfd shows the host's process @p pid at work on @p gpu. */
bool kernel_shows_use(struct arena *arena, const struct gpu *gpu, int pid);

/** Given `owner` and `descriptors`, fills in `driver`, `visible` and `used` where it can. */
void kernel_ask(struct arena *arena, const struct gpu *gpus, struct client *client);

/**
 * Changes @p device to our own index and the kernel's PCI address, if the kernel lists it. The
 * process, which has @p descriptors open, may number its devices from 0, as in a container.
 */
void kernel_identify(const struct gpu *gpus, const struct vendor *vendor,
                     const struct descriptor *descriptors, struct record_device *device);

/* process_table.c: all the processes that use an accelerator. */

struct process_table {
    const struct gpu *gpus;
    struct client *clients; /**< By pid. */
    int refused;            /**< How many processes we lack the permission to read. */
};

/** Returns 0, or a negative errno if /proc cannot be listed. */
int process_table_read(struct arena *arena, struct process_table *processes);

/** A sentence on the processes that are missing from the table; NULL if all could be read. */
const char *process_table_gap(struct arena *arena, const struct process_table *processes);

/**
 * Adds process @p pid if process_table_read() skipped it, and returns whether it is a client. Give
 * @p vendor if the process has mapped that vendor's runtime: it is then always a client.
 */
bool process_table_include(struct arena *arena, struct process_table *processes, int pid,
                           const struct vendor *vendor);

/* overlap.c: devices that several jobs or users share. */

struct overlap {
    const char *vendor;
    struct record_device device;
    /** False if it may be two devices: one index in two containers, or two parts of one card. */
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
 * Lists the device's clients, as `4242 (ada, job 4711), 4250 (bob)`: all of them if @p pid is 0,
 * else those of other jobs than @p pid's. Returns "" if @p pid is not on the device.
 */
const char *overlap_clients(struct arena *arena, const struct overlap *overlap, int pid);
