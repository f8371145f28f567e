/* What the settings say about threads, before any thread has called the runtime. */
#pragma once

#include "core/plan/plan.h"

/** In place of a logical index: no device. */
enum {
    CHOICE_NONE = -1,
};

struct chooser {
    enum device_policy policy;
    bool acts; /**< The mode lets visshim bind threads. */
    /** The device that VISSHIM_DEVICE or a variable like ASCEND_DEVICE_ID gives, or CHOICE_NONE. */
    int preset;
    /** The variable that gave the preset, for a message: `VISSHIM_DEVICE="1"`. */
    const char *source;
    /** The local rank, where device 0 is likely to be another rank's. Otherwise 0. */
    int rank;
    const char *rank_source; /**< `LOCAL_RANK="1"`. */
};

/** For a runtime with @p count devices. May add `shared-device` or `bad-setting`. */
struct chooser chooser_make(struct arena *arena, const struct mask_plan *plan, int count,
                            struct finding **findings);

/** Whether the user has named the device of every thread, by its index or by the rank. */
static inline bool chooser_is_named(const struct chooser *chooser)
{
    return chooser->policy == DEVICE_INDEX || chooser->policy == DEVICE_RANK;
}
