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
static bool was_restored(struct arena *arena, const struct situation *situation,
                         const struct layers *layers)
{
    const char *typed;

    return repair_recall(arena, situation->environment, layers_variable(situation->vendor, layers),
                         &typed) &&
           !mask_parse(arena, typed, NULL).limits;
}

static void check_allocation(const struct diagnosis *diagnosis, struct layers *layers,
                             const struct layers *allocation)
{
    const struct settlement *settlement = diagnosis->settlement;
    const struct vendor *vendor = settlement->situation.vendor;
    struct arena *arena = diagnosis->arena;
    const char *allocated = text_escape(arena, mask_text(arena, &allocation->devices));
    enum mask_relation relation = mask_compare(&layers->devices, &allocation->devices);

    if (!layers->devices.limits ||
        (relation == MASK_INSIDE && was_restored(arena, &settlement->situation, layers))) {
        diagnose(diagnosis, FINDING_OUTSIDE_ALLOCATION,
                 text_format(arena, "%s was removed or set to all, but the allocation is %s",
                             layers_variable(vendor, allocation), allocated),
                 "only those devices are visible",
                 text_join(arena,
                           layers_export_devices(arena, vendor, allocation, &allocation->devices),
                           LIFT, ""));
        if (!layers->devices.limits && settings_act(&settlement->settings))
            *layers = *allocation;
        return;
    }

    if (relation == MASK_OUTSIDE)
        diagnose_refusal(diagnosis, FINDING_OUTSIDE_ALLOCATION,
                         text_format(arena, "%s reaches outside the allocation %s",
                                     describe(arena, vendor, layers), allocated),
                         text_join(arena, suggest(arena, vendor, layers, allocation), LIFT, ""));
    else if (relation == MASK_INCOMPARABLE)
        diagnose(diagnosis, FINDING_ALLOCATION_UNCHECKED,
                 text_format(arena,
                             "%s and the allocation %s do not name devices in the same way, so "
                             "the mask is obeyed unchecked",
                             describe(arena, vendor, layers), allocated),
                 NULL, layers_export_devices(arena, vendor, layers, &allocation->devices));
}

static void check_widening(const struct diagnosis *diagnosis, const struct layers *layers)
{
    const struct situation *situation = &diagnosis->settlement->situation;
    const struct vendor *vendor = situation->vendor;
    struct arena *arena = diagnosis->arena;
    struct layers start = layers_read(arena, vendor, situation->started_with);

    if (mask_compare(&layers->devices, &start.devices) != MASK_OUTSIDE)
        return;
    diagnose(diagnosis, FINDING_MASK_WIDENED,
             text_format(arena,
                         "the process started with %s, and %s reaches devices outside that, which "
                         "may be another job's",
                         describe(arena, vendor, &start), describe(arena, vendor, layers)),
             NULL,
             text_join(arena, suggest(arena, vendor, layers, &start),
                       "  # where the program sets it; `visshim run` refuses such a mask", ""));
}

void diagnose_bounds(const struct diagnosis *diagnosis, struct layers *layers)
{
    const struct situation *situation = &diagnosis->settlement->situation;
    struct arena *arena = diagnosis->arena;
    char *const *recorded = NULL;
    int status = allocation_read(arena, situation->environment, situation->machine, &recorded);

    if (status == -EINVAL) {
        const char *record = environment_get(situation->environment, ALLOCATION_VARIABLE);

        findings_add(arena, diagnosis->findings, FINDING_BAD_SETTING,
                     text_join(arena, text_assignment(arena, ALLOCATION_VARIABLE, record),
                               " is not a record that `visshim run` wrote, so it limits nothing",
                               ""),
                     "unset " ALLOCATION_VARIABLE);
    }

    struct layers allocation = layers_read(arena, situation->vendor, recorded);
    if (allocation.devices.limits)
        check_allocation(diagnosis, layers, &allocation);
    else
        check_widening(diagnosis, layers);
}
