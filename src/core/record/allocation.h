/*
 * The allocation: the masks in force when `visshim run` started, which no later mask may exceed.
 * The record is `1;host=H;job=J;NAME=list;...`, where 1 is the version of the format.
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
 */
int allocation_read(struct arena *arena, char *const *environment, const struct machine *machine,
                    char *const **masks);

/** The id of the scheduler's job, or NULL. */
const char *allocation_job(char *const *environment);

/**
 * Whether a scheduler has started this process, so that its mask is a grant and no mere request.
 */
static inline bool allocation_in_job(char *const *environment)
{
    return allocation_job(environment) != NULL;
}

/** As allocation_read(), for a @p record that is kept elsewhere. It may be NULL. */
int allocation_parse(struct arena *arena, const char *record, char *const *environment,
                     const struct machine *machine, char *const **masks);

/** Whether @p record, which may be NULL, is of this job and step. It does not ask for the host. */
bool allocation_is_of_job(struct arena *arena, const char *record, char *const *environment);
