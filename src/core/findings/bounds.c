/* The devices that a process was given, which no fix may lead out of. */
#include "core/findings/check.h"
#include "core/record/allocation.h"
#include "util/text.h"

struct bounds bounds_inherited(const struct check *check, const struct mask *wanted)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    struct mask devices = layers_read(check->arena, inputs->vendor, inputs->started_with).devices;

    if (mask_compare(wanted, &devices) != MASK_OUTSIDE)
        devices = (struct mask){0};
    return (struct bounds){devices, NULL};
}

struct bounds bounds_of(const struct check *check, const struct mask *wanted)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    char *const *recorded = NULL;

    if (vendor_is_multiplexed(inputs->vendor, inputs->environment, inputs->machine))
        return (struct bounds){0};
    (void)allocation_read(check->arena, inputs->environment, inputs->machine, &recorded);

    struct mask allocated = layers_read(check->arena, inputs->vendor, recorded).devices;
    if (allocated.count)
        return (struct bounds){allocated, ALLOCATION_LIFT};

    /* The faulty mask itself may be what was inherited, and is then no limit to its cure. */
    const struct mask *faulty = &check->plan->layers.devices;
    struct bounds bounds = bounds_inherited(check, wanted);

    return mask_equal(&bounds.devices, faulty) ? (struct bounds){0} : bounds;
}

const char *advice_within(struct arena *arena, const struct mask *wanted, const struct mask *given,
                          struct mask *meant)
{
    struct mask common = mask_intersect(arena, wanted, given);

    *meant = mask_probably_meant(arena, wanted, given);
    if (common.count && common.count == given->count)
        *meant = common;
    if (!wanted->limits || wanted->count >= meant->count)
        return NULL;
    return text_join(arena, "choose from the devices that you were given: ",
                     text_escape(arena, mask_text(arena, given)), "");
}
