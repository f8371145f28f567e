/*
 * The allocation: the masks in force when `visshim run` started, which no later mask may exceed.
 * Its record is a word (word.h) that says where it holds, and then lists the masks:
 *
 *     2/host:node7/job:4711.0/HIP_VISIBLE_DEVICES:4,5
 *
 * Releases 0.1 and 0.2 wrote version 1, which is still read:
 *
 *     1;host=node7;job=4711.0;HIP_VISIBLE_DEVICES=4,5
 */
#pragma once

#include "registry/vendor.h"
#include "util/arena.h"

#define ALLOCATION_VARIABLE "VISSHIM_ALLOCATION"
#define ALLOCATION_LIFT "unset " ALLOCATION_VARIABLE

/** The record of every vendor's masks in @p environment; NULL if none is set. */
const char *allocation_record(struct arena *arena, char *const *environment,
                              const struct machine *machine);

/**
 * Gives the recorded masks, as an environment. Returns 0; -ENOENT without a record; -ESTALE if it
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
