/* What a program would see under the shim: the core's three steps, around one probe. */
#pragma once

#include "probe/probe.h"

struct survey {
    char *const *environment; /**< Once repaired. */
    struct settlement settlement;
    /** Under the settlement's view. All zero if the settlement refuses: nothing was asked. */
    struct probe probe;
    /**
     * NUMBERING_BROKEN for every outcome but PROBE_ANSWERED. Its findings are complete: a failure
     * of the probe is among them, once.
     */
    struct numbering numbering;
};

/** `request->environment` is as the program would start with it. Errors as probe_runtime(). */
int survey_make(struct arena *arena, const struct probe_request *request, struct survey *survey);

/** Its first part: repairs and settles, for a @p machine that need not be this one. */
int survey_settle(struct arena *arena, const struct probe_request *request,
                  const struct machine *machine, struct survey *survey);

/** Its last part: numbers the devices, from a `survey->probe` that the caller has filled in. */
int survey_number(struct arena *arena, struct survey *survey);

/** The description of @p logical, which must be below the count. The request had `describe`. */
static inline const struct device *survey_device(const struct survey *survey, int logical)
{
    return &survey->probe.devices[numbering_to_ordinal(&survey->numbering, logical)];
}
