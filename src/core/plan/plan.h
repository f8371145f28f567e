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
    /** The process's environment as it is now. It must outlive the plan. */
    char *const *environment;
    /** The masks that the process started with, once repaired; NULL if none or not known. */
    char *const *started_with;
    const struct machine *machine;
    /** Other vendors in the process, whose variables are therefore no mistake. */
    uint32_t neighbours;
    /** The number of devices under no mask, or NULL. Only the fixes depend on it. */
    const int *unmasked_count;
};

/**
 * Findings that are reported only if the runtime shows more than `count` devices. On a machine with
 * two devices, the mask 0,1,2,3 does not leave the allocation 0,1.
 */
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
    /** It compares a UUID with a number, and so should be made with the machine's UUIDs. */
    bool needs_uuids;
    /** The edits from the real environment to the one that the runtime reads. None under warn. */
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
