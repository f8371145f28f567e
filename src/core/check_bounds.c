/* Whether a mask stays inside what the process was given. */
#include <errno.h>

#include "core/allocation.h"
#include "core/check.h"
#include "core/repair.h"
#include "core/variables.h"
#include "util/text.h"

/* Whether the repair at load put the allocation in place of a missing mask. */
static bool was_restored(struct arena *arena, const struct plan_inputs *inputs)
{
    const char *typed;

    FOR_EACH_MASK_NAME (name, inputs->vendor)
        if (repair_recall(arena, inputs->environment, name, &typed) &&
            !mask_parse(arena, typed, NULL).limits)
            return true;
    return false;
}

bool check_wish(const struct check *check, const struct wish *wish, const struct bounds *bounds)
{
    struct arena *arena = check->arena;
    enum mask_relation relation = mask_compare(&wish->devices, &bounds->devices);

    if (relation == MASK_INSIDE || (relation == MASK_INCOMPARABLE && !bounds->lift))
        return false;

    struct mask meant = mask_probably_meant(arena, &wish->devices, &bounds->devices);
    const char *given = text_escape(arena, mask_text(arena, &bounds->devices));
    const char *fix = wish->source ? text_join(arena, wish->source, " ", mask_text(arena, &meant))
                                   : variables_export_devices(arena, &check->plan->layers, &meant);
    const char *fact = text_format(arena, "%s reaches outside the %s %s", wish->subject,
                                   bounds->lift ? "allocation" : "inherited mask", given);

    if (!bounds->lift) {
        finding_add_fault(check, FINDING_MASK_WIDENED,
                          text_join(arena, fact, ", to devices that may be another job's", ""),
                          NULL, text_join(arena, fix, "  # where the mask is set", ""));
        return false;
    }
    if (relation == MASK_INCOMPARABLE) {
        finding_add_fault(check, FINDING_ALLOCATION_UNCHECKED,
                          text_format(arena,
                                      "%s and the allocation %s do not name devices in the same "
                                      "way, so the mask is obeyed unchecked",
                                      wish->subject, given),
                          NULL, fix);
        return false;
    }
    fix = text_join(arena, fix, "  # or lift the limit: ", bounds->lift);
    if (wish->devices.limits)
        finding_add_refusal(check, FINDING_OUTSIDE_ALLOCATION, fact, fix);
    else
        finding_add_fault(check, FINDING_OUTSIDE_ALLOCATION, fact, "only those devices are visible",
                          fix);
    return !wish->devices.limits && settings_act(&check->plan->settings);
}

void check_bounds(const struct check *check, struct layers *layers)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct vendor *vendor = inputs->vendor;
    struct arena *arena = check->arena;
    char *const *recorded = NULL;
    int status = allocation_read(arena, inputs->environment, inputs->machine, &recorded);
    struct layers allocation = layers_read(arena, vendor, recorded);
    struct bounds bounds = {allocation.devices, ALLOCATION_LIFT};
    struct wish wish = {layers->devices, layers_describe(arena, vendor, layers), NULL};
    const char *record = environment_get(inputs->environment, ALLOCATION_VARIABLE);

    if (status == -EINVAL)
        finding_add(check, FINDING_BAD_SETTING, false,
                    text_format(arena,
                                "%s is not a record that `visshim run` wrote, so it limits nothing",
                                text_assignment(arena, ALLOCATION_VARIABLE, record)),
                    ALLOCATION_LIFT);
    if (!bounds.devices.limits)
        bounds = (struct bounds){layers_read(arena, vendor, inputs->started_with).devices, NULL};
    else if (mask_equal(&wish.devices, &bounds.devices) && was_restored(arena, inputs))
        wish.devices = (struct mask){0};
    if (!wish.devices.limits)
        wish.subject = "a mask that was removed or set to all";
    if (check_wish(check, &wish, &bounds))
        *layers = allocation;
}
