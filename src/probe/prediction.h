/* What a program would see under the shim: the core's three steps, around one probe. */
#pragma once

#include "probe/probe.h"

struct prediction {
    struct mask_plan plan;
    char *const *view; /**< What the runtime read; NULL if the plan refuses. */
    /** Under the plan's view. All zero if the plan refuses: nothing was asked. */
    struct probe probe;
    /**
     * NUMBERING_BROKEN for every outcome but PROBE_ANSWERED. Its findings are complete: a failure
     * of the probe is among them, once.
     */
    struct numbering numbering;
};

/** Fills in the `device_count` and `device_uuids` of @p machine, as far as the runtime tells. */
void prediction_list_devices(struct arena *arena, struct probe_request request,
                             struct machine *machine);

/** mask_plan_predict(), which first lists the devices if it has to compare a UUID with a number. */
int prediction_plan(struct arena *arena, struct plan_inputs inputs,
                    const struct probe_request *request, struct mask_plan *plan);

/** `request->environment` is as the program would start with it. Errors as probe_runtime(). */
int prediction_make(struct arena *arena, const struct probe_request *request,
                    const struct machine *machine, struct prediction *prediction);

/** Makes the findings anew, once the count under no mask is known. That must outlive them. */
int prediction_revise(struct arena *arena, const struct probe_request *request,
                      const int *unmasked_count, struct prediction *prediction);

/** The description of @p logical, which must be below the count. The request had `describe`. */
static inline const struct device *prediction_device(const struct prediction *prediction,
                                                     int logical)
{
    return &prediction->probe.devices[numbering_to_ordinal(&prediction->numbering, logical)];
}
