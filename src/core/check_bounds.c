/* Whether a mask stays inside what the process was given. */
#include <errno.h>

#include "core/allocation.h"
#include "core/check.h"
#include "core/repair.h"
#include "util/text.h"

#define LIFT "  # or lift the limit: unset " ALLOCATION_VARIABLE

static const char *suggest(struct arena *arena, const struct vendor *vendor,
                           const struct layers *layers, const struct layers *given)
{
    struct mask meant = mask_probably_meant(arena, &layers->devices, &given->devices);

    return layers_export_devices(arena, vendor, layers, &meant);
}

static const char *describe(struct arena *arena, const struct vendor *vendor,
                            const struct layers *layers)
{
    const char *described = layers_describe(arena, vendor, layers);

    return described ? described : "a removed mask";
}

/* Whether the repair at load put the allocation in place of a missing mask. */
static bool was_restored(struct arena *arena, const struct plan_inputs *inputs,
                         const struct layers *layers)
{
    const char *typed;

    return repair_recall(arena, inputs->environment, layers_variable(inputs->vendor, layers),
                         &typed) &&
           !mask_parse(arena, typed, NULL).limits;
}

static void check_allocation(const struct check *check, struct layers *layers,
                             const struct layers *allocation)
{
    const struct mask_plan *plan = check->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    struct arena *arena = check->arena;
    const char *allocated = text_escape(arena, mask_text(arena, &allocation->devices));
    enum mask_relation relation = mask_compare(&layers->devices, &allocation->devices);

    if (!layers->devices.limits ||
        (relation == MASK_INSIDE && was_restored(arena, &plan->inputs, layers))) {
        finding_add_fault(
            check, FINDING_OUTSIDE_ALLOCATION,
            text_format(arena, "%s was removed or set to all, but the allocation is %s",
                        layers_variable(vendor, allocation), allocated),
            "only those devices are visible",
            text_join(arena, layers_export_devices(arena, vendor, allocation, &allocation->devices),
                      LIFT, ""));
        if (!layers->devices.limits && settings_act(&plan->settings))
            *layers = *allocation;
        return;
    }

    if (relation == MASK_OUTSIDE)
        finding_add_refusal(check, FINDING_OUTSIDE_ALLOCATION,
                            text_format(arena, "%s reaches outside the allocation %s",
                                        describe(arena, vendor, layers), allocated),
                            text_join(arena, suggest(arena, vendor, layers, allocation), LIFT, ""));
    else if (relation == MASK_INCOMPARABLE)
        finding_add_fault(
            check, FINDING_ALLOCATION_UNCHECKED,
            text_format(arena,
                        "%s and the allocation %s do not name devices in the same way, so "
                        "the mask is obeyed unchecked",
                        describe(arena, vendor, layers), allocated),
            NULL, layers_export_devices(arena, vendor, layers, &allocation->devices));
}

static void check_widening(const struct check *check, const struct layers *layers)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct vendor *vendor = inputs->vendor;
    struct arena *arena = check->arena;
    struct layers start = layers_read(arena, vendor, inputs->started_with);

    if (mask_compare(&layers->devices, &start.devices) != MASK_OUTSIDE)
        return;
    finding_add_fault(
        check, FINDING_MASK_WIDENED,
        text_format(arena,
                    "the process started with %s, and %s reaches devices outside that, which "
                    "may be another job's",
                    describe(arena, vendor, &start), describe(arena, vendor, layers)),
        NULL,
        text_join(arena, suggest(arena, vendor, layers, &start),
                  "  # where the program sets it; `visshim run` refuses such a mask", ""));
}

void check_bounds(const struct check *check, struct layers *layers)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    struct arena *arena = check->arena;
    char *const *recorded = NULL;
    int status = allocation_read(arena, inputs->environment, inputs->machine, &recorded);

    if (status == -EINVAL) {
        const char *record = environment_get(inputs->environment, ALLOCATION_VARIABLE);

        findings_add(arena, check->findings, FINDING_BAD_SETTING,
                     text_join(arena, text_assignment(arena, ALLOCATION_VARIABLE, record),
                               " is not a record that `visshim run` wrote, so it limits nothing",
                               ""),
                     "unset " ALLOCATION_VARIABLE);
    }

    struct layers allocation = layers_read(arena, inputs->vendor, recorded);
    if (allocation.devices.limits)
        check_allocation(check, layers, &allocation);
    else
        check_widening(check, layers);
}
