/*
 * The allocation: the masks in force when `visshim run` started, which no later mask may exceed.
 * Its record is a word (word.h) that says where it holds, and then lists the masks:
 *
 *     2/host:node7/job:4711.0/HIP_VISIBLE_DEVICES:4,5
 *
 * A nested `visshim run` that narrows the mask keeps that limit, and adds its own masks:
 *
 *     2/host:node7/job:4711.0/HIP_VISIBLE_DEVICES:4,5/inner/HIP_VISIBLE_DEVICES:5
 *
 * Releases 0.1 and 0.2 wrote version 1, which is still read:
 *
 *     1;host=node7;job=4711.0;HIP_VISIBLE_DEVICES=4,5
 */
#pragma once

#include "core/mask/mask.h"

#define ALLOCATION_VARIABLE "VISSHIM_ALLOCATION"

/** The record of every vendor's masks in @p environment; NULL if none is set. */
const char *allocation_record(struct arena *arena, char *const *environment,
                              const struct machine *machine);

/** The record in @p environment, which must be valid, with the current masks as its inner masks. */
const char *allocation_record_inner(struct arena *arena, char *const *environment,
                                    const struct machine *machine);

/**
 * Gives the recorded masks as an environment. Returns 0; -ENOENT without a record; -ESTALE if it
 * was made on another host, or in another scheduler job or step; -EINVAL if it is malformed.
 * With a NULL @p machine, the record may be of any host.
 */
int allocation_read(struct arena *arena, char *const *environment, const struct machine *machine,
                    char *const **masks);

/** The id of the scheduler's job, or NULL. */
const char *allocation_job(char *const *environment);

/** Whether a scheduler has started this process. */
static inline bool allocation_in_job(char *const *environment)
{
    return allocation_job(environment) != NULL;
}

enum bounds_kind {
    BOUNDS_INHERITED, /**< The mask that the process started with. Leaving it is allowed. */
    BOUNDS_GRANTED,   /**< The scheduler's mask, for the first `visshim run` of a job. */
    BOUNDS_ALLOCATED, /**< The allocation that `visshim run` recorded. */
};

/** The devices that a process was given: by `visshim run`, by a scheduler, or by its parent. */
struct bounds {
    enum bounds_kind kind;
    struct layers given; /**< If its `devices` are no mask, nothing is out of bounds. */
    /** In an allocation: the part of it that the innermost `visshim run` gave to its command. */
    struct layers inner;
    bool has_bad_record; /**< VISSHIM_ALLOCATION is set, but is malformed. */
};

/** The allocation that @p environment records, or else the @p inherited masks. */
struct bounds bounds_read(struct arena *arena, char *const *environment,
                          const struct layers *inherited, const struct machine *machine);

/** The bounds for a list that is given to `visshim run`, which inherits @p environment. */
struct bounds bounds_read_for_list(struct arena *arena, const struct vendor *vendor,
                                   char *const *environment, const struct machine *machine);

/** @p mask with a number in place of each UUID that is in the machine's `device_uuids`. */
struct mask bounds_as_numbers(struct arena *arena, const struct mask *mask,
                              const struct machine *machine);

/** mask_compare() of @p devices with the bounds, after turning known UUIDs into numbers. */
enum mask_relation bounds_compare(struct arena *arena, const struct bounds *bounds,
                                  const struct mask *devices, const struct machine *machine);

/** Whether bounds_compare() needs the machine's `device_uuids` to give an answer. */
bool bounds_need_uuids(const struct bounds *bounds, const struct mask *devices);

/** How many GPUs a scheduler says that it has granted on this node. */
struct grant {
    const char *scheduler; /**< "Slurm" or "LSF"; NULL if no scheduler states a count. */
    const char *variable;  /**< The variable that states it, such as SLURM_GPUS_ON_NODE. */
    int count;
};

struct grant grant_read(struct arena *arena, char *const *environment);
