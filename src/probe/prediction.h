/* What a program would see under the shim: the core's three steps, around one probe. */
#pragma once

#include "probe/probe.h"

struct prediction {
    char *const *environment; /**< Once repaired. */
    struct mask_plan plan;
    /** Under the plan's view. All zero if the plan refuses: nothing was asked. */
    struct probe probe;
    /**
     * NUMBERING_BROKEN for every outcome but PROBE_ANSWERED. Its findings are complete: a failure
     * of the probe is among them, once.
     */
    struct numbering numbering;
};

/** `request->environment` is as the program would start with it. Errors as probe_runtime(). */
int prediction_make(struct arena *arena, const struct probe_request *request,
                    struct prediction *prediction);

/** Its first part: repairs and settles, for a @p machine that need not be this one. */
int prediction_plan(struct arena *arena, const struct probe_request *request,
                    const struct machine *machine, struct prediction *prediction);

/** Its last part: numbers the devices, from a `survey->probe` that the caller has filled in. */
int prediction_number(struct arena *arena, struct prediction *prediction);

/** The description of @p logical, which must be below the count. The request had `describe`. */
static inline const struct device *prediction_device(const struct prediction *prediction,
                                                     int logical)
{
    return &prediction->probe.devices[numbering_to_ordinal(&prediction->numbering, logical)];
}
