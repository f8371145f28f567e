/* What one vendor's runtime is to see, and what that is decided from. */
#pragma once

#include "core/findings/finding.h"
#include "core/mask/layers.h"
#include "core/plan/settings.h"
#include "core/record/bounds.h"
#include "registry/vendor.h"
#include "util/environment.h"

struct plan_inputs {
    const struct vendor *vendor;
    /** As it is now. It must outlive the plan. */
    char *const *environment;
    /** The masks that the process started with, once repaired; NULL if none or not known. */
    char *const *started_with;
    const struct machine *machine;
    /** Other vendors in the process, whose variables are therefore no mistake. */
    uint32_t neighbours;
    /** What the runtime has under no mask, or NULL. It shapes the findings, never the view. */
    const int *unmasked_count;
};

/** Findings about devices that may not exist. They hold if the runtime shows more than `count`. */
struct deferred_findings {
    int count;
    struct finding *findings;
};

enum {
    DEFERRED_CONFLICT,
    DEFERRED_BOUNDS,
    DEFERRED_COUNT,
};

struct mask_plan {
    struct plan_inputs inputs;
    struct settings settings;
    struct layers layers;
    struct bounds bounds;
    /** The devices of a mask that VISSHIM_MASKS=auto has counted within the allocation. */
    struct mask counted;
    /** A UUID stands against a number, so the plan is only sure if the machine has `device_uuids`.
     */
    bool needs_uuids;
    /** Made to the environment, these give what the runtime must read. None under warn and off. */
    struct edit *view;
    /** The view has no upper mask, because visshim is to translate every ordinal. */
    bool hides_mask;
    /** The layers hold only the device of this rank. */
    bool is_narrowed;
    /** A finding says why the runtime will not start. */
    bool stops_runtime;
    /** If findings_refuse(), the view shows no device and the runtime need not be asked. */
    struct finding *findings;
    struct deferred_findings deferred[DEFERRED_COUNT];
};
