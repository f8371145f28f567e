/* Predicts what a program would see under the shim: plan the mask, probe, number the devices. */
#pragma once

#include "probe/probe.h"

struct prediction {
    struct mask_plan plan;
    char *const *view; /**< The environment that the runtime read; NULL if the mask is refused. */
    /** The runtime's answer under `view`. All zero if the mask is refused, as nothing was asked. */
    struct probe probe;
    /**
     * The state is NUMBERING_BROKEN for every outcome but PROBE_ANSWERED. Its `findings` are the
     * complete list: the probe's `failure` is already among them.
     */
    struct numbering numbering;
};

/** Fills in the `device_count` and `device_uuids` of @p machine, as far as the runtime tells. */
void prediction_list_devices(struct arena *arena, struct probe_request request,
                             struct machine *machine);

/** As mask_plan_predict(), but probes for the devices' UUIDs first if the plan needs them. */
int prediction_plan(struct arena *arena, struct plan_inputs inputs,
                    const struct probe_request *request, struct mask_plan *plan);

/** Give `request->environment` as the program would start with it. Returns as probe_runtime(). */
int prediction_make(struct arena *arena, const struct probe_request *request,
                    const struct machine *machine, struct prediction *prediction);

/** Makes the findings again, now with @p unmasked_count, which must outlive @p prediction. */
int prediction_revise(struct arena *arena, const struct probe_request *request,
                      const int *unmasked_count, struct prediction *prediction);

/** The description of @p logical, which must be below the count. The request needs `describe`. */
static inline const struct device *prediction_device(const struct prediction *prediction,
                                                     int logical)
{
    return &prediction->probe.devices[numbering_to_ordinal(&prediction->numbering, logical)];
}
