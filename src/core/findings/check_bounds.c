/* Whether a mask stays inside what the process was given. */
#include <errno.h>

#include "core/findings/check.h"
#include "core/mask/variables.h"
#include "core/plan/repair.h"
#include "core/record/allocation.h"
#include "util/text.h"

/* Whether VISSHIM_MASKS=relative would make the request a good one. */
static bool looks_relative(const struct check *check, const struct mask_request *asked,
                           const struct bounds *bounds)
{
    return !check->plan->settings.is_relative && text_equal(bounds->lift, ALLOCATION_LIFT) &&
           asked->devices.count && !asked->devices.has_names &&
           mask_from_relative(check->arena, &bounds->devices, &asked->devices).count ==
               asked->devices.count;
}

static void finding_outside(const struct check *check, const struct mask_request *asked,
                            const struct bounds *bounds, enum mask_relation relation)
{
    struct arena *arena = check->arena;
    const char *given = text_escape(arena, mask_text(arena, &bounds->devices));
    struct mask meant;
    struct mask wanted = typo_correct(arena, &asked->devices, check->plan->inputs.vendor);
    const char *hint = advice_within(arena, &wanted, &bounds->devices, &meant);

    if (check->plan->inputs.vendor->mask_must_ascend && !check->plan->hides_mask)
        meant = mask_sorted(arena, &meant);

    const char *fix = hint ? hint
                      : asked->source
                          ? text_join(arena, asked->source, " ", mask_text(arena, &meant))
                          : variables_export_devices(arena, &check->plan->layers, &meant);
    const char *fact = text_format(arena, "%s reaches outside the %s %s", asked->subject,
                                   bounds->lift ? "allocation" : "inherited mask", given);

    if (!bounds->lift) {
        finding_add_fault(check, FINDING_MASK_WIDENED,
                          text_join(arena, fact, ". Those devices may belong to another job", ""),
                          NULL,
                          hint ? fix : text_join(arena, fix, "  # where the mask is set", ""));
        return;
    }
    if (relation == MASK_INCOMPARABLE) {
        finding_add_fault(check, FINDING_ALLOCATION_UNCHECKED,
                          text_format(arena,
                                      "%s cannot be checked against the allocation %s, because one "
                                      "has UUIDs and the other has numbers",
                                      asked->subject, given),
                          NULL, fix);
        return;
    }
    fix = text_format(arena, "%s  # or %slift the limit: %s", fix,
                      looks_relative(check, asked, bounds)
                          ? "start the job with visshim run --relative; or "
                          : "",
                      bounds->lift);
    if (asked->devices.limits)
        finding_add_refusal(check, FINDING_OUTSIDE_ALLOCATION, fact, fix);
    else
        finding_add_fault(check, FINDING_OUTSIDE_ALLOCATION, fact,
                          "The shim shows only the allocation", fix);
}

bool check_request(const struct check *check, const struct mask_request *asked,
                   const struct bounds *bounds, struct deferred_findings *deferred)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    enum mask_relation relation = mask_compare(&asked->devices, &bounds->devices);

    if (relation == MASK_INSIDE || (relation == MASK_INCOMPARABLE && !bounds->lift) ||
        vendor_is_multiplexed(inputs->vendor, inputs->environment, inputs->machine))
        return false;
    if (!asked->devices.limits && bounds->lift && settings_act(&check->plan->settings)) {
        finding_outside(check, asked, bounds, relation);
        return true;
    }

    /* A list ends at the first device that does not exist, and has then left nothing. */
    int inside = mask_count_before_doubt(&asked->devices, &bounds->devices);
    /* Such a runtime may never be counted, and this mask gives no device whichever way it goes. */
    if (!inside && vendor_has_handles(inputs->vendor))
        inside = -1;

    int device_count = inputs->machine->device_count;
    struct check later = {check->arena, check->plan, &deferred->findings};

    if (inside >= 0 && device_count && mask_to_physical(&asked->devices, inside) >= device_count)
        return false;
    deferred->count = inside < 0 ? 0 : inside;
    finding_outside(inside >= 0 || asked->may_be_vetoed ? &later : check, asked, bounds, relation);
    return false;
}

void check_bounds(const struct check *check, struct layers *layers,
                  struct deferred_findings *deferred)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct vendor *vendor = inputs->vendor;
    struct arena *arena = check->arena;
    char *const *recorded = NULL;
    int status = allocation_read(arena, inputs->environment, inputs->machine, &recorded);
    struct layers allocation = layers_read(arena, vendor, recorded);
    struct bounds bounds = {allocation.devices, ALLOCATION_LIFT};
    struct mask_request asked = {layers->devices, layers_describe(arena, vendor, layers), NULL,
                                 layers->veto != NULL};
    const char *record = environment_get(inputs->environment, ALLOCATION_VARIABLE);

    if (status == -EINVAL)
        finding_add(check, FINDING_BAD_SETTING, false,
                    text_format(arena,
                                "%s is not a record that `visshim run` wrote, so it limits nothing",
                                text_assignment(arena, ALLOCATION_VARIABLE, record)),
                    ALLOCATION_LIFT);
    if (!bounds.devices.limits)
        bounds = bounds_inherited(check, &asked.devices);
    else if (mask_equal(&asked.devices, &bounds.devices) &&
             repair_restored(arena, vendor, inputs->environment))
        asked.devices = (struct mask){0};
    if (!asked.devices.limits)
        asked.subject = "a mask that was removed, or set to all,";
    allocation.base = layers->base;
    if (check_request(check, &asked, &bounds, deferred))
        *layers = allocation;
}
