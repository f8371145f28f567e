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

#include "registry/vendor.h"
#include "util/arena.h"

#define ALLOCATION_VARIABLE "VISSHIM_ALLOCATION"

/** The record of every vendor's masks in @p environment; NULL if none is set. */
const char *allocation_record(struct arena *arena, char *const *environment,
                              const struct machine *machine);

/** The valid record in @p environment, with the masks that are set there as its inner ones. */
const char *allocation_record_inner(struct arena *arena, char *const *environment,
                                    const struct machine *machine);

/**
 * Gives the recorded masks, and the inner ones unless @p inner is NULL, as environments.
 * Returns 0; -ENOENT without a record; -ESTALE if it
 * was made on another host, or in another scheduler job or step; -EINVAL if it is malformed.
 * With a NULL @p machine, the record may be of any host.
 */
int allocation_read_nested(struct arena *arena, char *const *environment,
                           const struct machine *machine, char *const **masks, char *const **inner);

static inline int allocation_read(struct arena *arena, char *const *environment,
                                  const struct machine *machine, char *const **masks)
{
    return allocation_read_nested(arena, environment, machine, masks, NULL);
}

/** The id of the scheduler's job, or NULL. */
const char *allocation_job(char *const *environment);

/** Whether a scheduler has started this process. */
static inline bool allocation_in_job(char *const *environment)
{
    return allocation_job(environment) != NULL;
}
