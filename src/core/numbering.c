#include "core/numbering.h"

#include <errno.h>

#include "core/check.h"
#include "core/variables.h"
#include "util/text.h"

/* No machine comes near it; a larger count is a runtime's garbage. */
enum {
    COUNT_LIMIT = 1 << 16
};

/* Makes the devices of @p list, up to the first that does not exist, the logical ones. */
static void translate(struct arena *arena, const struct mask *list, struct numbering *numbering)
{
    int *ordinals = arena_alloc(arena, (size_t)list->count * sizeof *ordinals);
    int *logicals = arena_alloc(arena, (size_t)numbering->runtime_count * sizeof *logicals);
    int count = 0;

    if (!ordinals || !logicals)
        return;
    for (int ordinal = 0; ordinal < numbering->runtime_count; ordinal++)
        logicals[ordinal] = -1;
    for (; count < list->count && list->entries[count].index < numbering->runtime_count; count++) {
        ordinals[count] = list->entries[count].index;
        logicals[ordinals[count]] = count;
    }
    numbering->state = NUMBERING_TRANSLATED;
    numbering->count = count;
    numbering->ordinals = ordinals;
    numbering->logicals = logicals;
}

static const char *describe(const struct check *check)
{
    const struct mask_plan *plan = check->plan;
    const char *masks = layers_describe(check->arena, plan->inputs.vendor, &plan->layers);

    if (!plan->is_narrowed)
        return masks;
    return text_format(check->arena, "VISSHIM_DEVICE=rank with %s=\"%d\"%s%s",
                       plan->settings.rank_variable, plan->settings.device_number,
                       masks ? " and " : "", masks ? masks : "");
}

/* Of the whole vendor, so that its layers give one finding between them. */
static bool knows_every_ordinal(const struct vendor *vendor, const struct interface *api)
{
    FOR_EACH (layer, vendor->apis)
        if (!(*layer)->ordinals_complete)
            return false;
    return api->ordinals_complete;
}

/* Translating above the driver alone would give one device two numbers. */
static bool may_translate(const struct vendor *vendor, const struct answer *answer)
{
    return !vendor->driver_is_verified || (answer->api != vendor->apis[0] && !answer->has_driver);
}

static void finding_ignored(const struct check *check, const struct answer *answer,
                            const struct mask *list)
{
    const char *remedy = "visshim renumbers the devices itself";

    if (answer->api->handles)
        remedy = "the mask does not hold: visshim cannot renumber handles";
    else if (list->has_names)
        remedy = "the mask does not hold: visshim can renumber only by index";
    else if (!may_translate(check->plan->inputs.vendor, answer))
        remedy = "the mask does not hold: visshim cannot renumber at this vendor's driver (set "
                 "VISSHIM_VENDOR if the driver is another vendor's)";
    else if (!knows_every_ordinal(check->plan->inputs.vendor, answer->api))
        remedy = "visshim renumbers the devices itself, though it may not know every function "
                 "of this runtime that takes an ordinal";
    finding_add_fault(check, FINDING_MASK_IGNORED,
                      text_format(check->arena, "the runtime ignored %s and shows %d device%s",
                                  describe(check), answer->count, answer->count == 1 ? "" : "s"),
                      remedy, "visshim doctor  # checks the vendor and its variable");
}

/* Whether the runtime shows more devices than @p mask names. A group stands for any number. */
static bool shows_more(const struct vendor *vendor, const struct mask *mask, int count)
{
    return mask->limits && count > mask->count && !(mask->has_names && vendor->group_prefix);
}

static void check_obedience(const struct check *check, const struct answer *answer,
                            struct numbering *numbering)
{
    const struct mask_plan *plan = check->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    const struct layers *layers = &plan->layers;
    bool hidden =
        plan->hides_mask && (!answer->missed_view || numbering->count > layers->upper.count);
    const struct mask *list;

    if (shows_more(vendor, &layers->lower, numbering->count)) {
        list = &layers->devices;
        hidden = false;
    } else if (hidden || shows_more(vendor, &layers->upper, numbering->count)) {
        list = &layers->upper;
    } else {
        return;
    }
    if (!hidden)
        finding_ignored(check, answer, list);
    if (settings_act(&plan->settings) && !list->has_names && !answer->api->handles &&
        may_translate(vendor, answer))
        translate(check->arena, list, numbering);
}

/* An upper entry past the lower list is nearly always a physical number. */
static void finding_past_lower(const struct check *check)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    struct arena *arena = check->arena;
    const struct mask_entry *missing = &layers->upper.entries[layers->devices.count];
    const char *device = missing->name ? text_escape(arena, missing->name)
                                       : text_format(arena, "device %d", missing->index);
    bool is_physical = mask_compare(&layers->upper, &layers->lower) == MASK_INSIDE;

    finding_add_fault(
        check, FINDING_MASK_OUT_OF_RANGE,
        text_format(arena,
                    "%s names %s, but counts only the %d that %s leaves, and the list "
                    "ends there",
                    describe(check), device, layers->lower.count, vendor->lower_variable),
        NULL,
        variables_export_devices(arena, layers, is_physical ? &layers->upper : &layers->lower));
}

static void finding_missing(const struct check *check, int count)
{
    const struct layers *layers = &check->plan->layers;
    const struct mask_entry *missing = &layers->devices.entries[count];
    struct arena *arena = check->arena;
    struct mask cure =
        count ? mask_head(&layers->devices, count) : mask_first(arena, layers->devices.count);
    const char *caution = count ? "" : "  # only where all the devices here are yours";
    const char *fact =
        missing->name
            ? text_format(arena,
                          "%s names %s, which the runtime did not find, and the list ends there",
                          describe(check), text_escape(arena, missing->name))
            : text_format(arena,
                          "%s names device %d, which the runtime does not have (in a container it "
                          "may be a host number), and the list ends there",
                          describe(check), missing->index);

    finding_add_fault(
        check, FINDING_MASK_OUT_OF_RANGE, fact, NULL,
        text_join(arena, variables_export_devices(arena, layers, &cure), caution, ""));
}

/* Whether the list shows every device of the machine before it runs out, as `0,1,...,7` does on 4.
 */
static bool loses_no_device(const struct mask *devices, int count)
{
    for (int logical = 0; logical < count; logical++)
        if (devices->entries[logical].name || devices->entries[logical].index >= count)
            return false;
    return devices->entries[count].index == count;
}

/* Whether a scheduler wrote this vendor's variable beside the one that the job is meant to use. */
static bool is_another_vendors_mask(const struct mask_plan *plan, int count)
{
    const struct plan_inputs *inputs = &plan->inputs;
    const struct variable *own = plan->layers.winner;

    if (!own || !own->is_set_on_any_machine)
        return false;

    bool has_devices = count || vendor_has_devices(inputs->vendor, inputs->machine);
    FOR_EACH_VENDOR (other)
        FOR_EACH_MASK_NAME (name, other)
            if (other != inputs->vendor && environment_get(inputs->environment, name) &&
                (!has_devices || vendor_has_devices(other, inputs->machine)))
                return true;
    return false;
}

static void check_shortfall(const struct check *check, int count)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    const struct mask *devices = &layers->devices;
    struct arena *arena = check->arena;

    if (!count && (layers->veto || findings_explain(*check->findings, FINDING_NO_DEVICE)))
        return;
    if (is_another_vendors_mask(check->plan, count))
        return;
    if (count < devices->count && mask_has_tiles(devices)) {
        finding_tile_missing(check, count);
        return;
    }
    if (count < devices->count && !loses_no_device(devices, count))
        finding_missing(check, count);
    else if (devices->count < layers->lower.count && devices->count < layers->upper.count)
        finding_past_lower(check);

    if (!count && devices->count)
        finding_add_fault(check, FINDING_NO_DEVICE,
                          text_join(arena, "the runtime has no device under ", describe(check),
                                    ", so the program fails or falls back to the CPU"),
                          NULL, vendor_driver_fix(arena, vendor));
}

/* Under warn the runtime reads the text as typed, so its count says nothing of what was meant. */
static bool was_misread(const struct mask_plan *plan)
{
    const struct layers *layers = &plan->layers;

    return !settings_act(&plan->settings) && (layers->upper.flaws || layers->lower.flaws ||
                                              findings_find(plan->findings, FINDING_DOUBLE_MASK) ||
                                              findings_find(plan->findings, FINDING_ALIAS_OBEYED));
}

bool answer_is_sound(const struct answer *answer)
{
    return answer->error ? answer->error == answer->api->no_device
                         : answer->count >= 0 && answer->count <= COUNT_LIMIT;
}

static void check_answer(const struct check *check, const struct answer *answer,
                         struct numbering *numbering)
{
    const struct mask_plan *plan = check->plan;
    bool speaks = plan->settings.mode != MODE_OFF;

    if (!answer_is_sound(answer)) {
        numbering->state = NUMBERING_BROKEN;
        if (speaks)
            finding_runtime_error(check->arena, check->findings, plan, answer->function,
                                  answer->error);
        return;
    }
    numbering->count = numbering->runtime_count = answer->error ? 0 : answer->count;

    bool judges = speaks && !was_misread(plan);
    if (judges && plan->layers.devices.limits)
        check_obedience(check, answer, numbering);
    for (const struct doubt *doubt = plan->doubts; doubt < plan->doubts + DOUBT_COUNT; doubt++)
        if (numbering->count > doubt->count)
            findings_copy(check->arena, check->findings, doubt->findings);
    if (!judges || findings_refuse(*check->findings))
        return;
    if (plan->layers.devices.limits)
        check_shortfall(check, numbering->count);
    else
        check_wrong_variable(check, numbering->count);
    /* The fix for a missing device sorts the list too. */
    if (plan->layers.upper.was_sorted && numbering->count > 1 &&
        !findings_find(*check->findings, FINDING_MASK_OUT_OF_RANGE))
        finding_order_ignored(
            check, describe(check), &plan->layers.upper,
            variables_export_upper(check->arena, &plan->layers, &plan->layers.upper));
}

int numbering_make(struct arena *arena, const struct mask_plan *plan, const struct answer *answer,
                   struct numbering *numbering)
{
    const struct check check = {arena, plan, &numbering->findings};

    *numbering = (struct numbering){.state = NUMBERING_NATIVE};
    findings_copy(arena, &numbering->findings, plan->findings);
    if (!findings_refuse(plan->findings))
        check_answer(&check, answer, numbering);
    if (findings_refuse(numbering->findings))
        *numbering =
            (struct numbering){.state = NUMBERING_REFUSED, .findings = numbering->findings};
    return arena_status(arena);
}

int numbering_to_physical(const struct mask_plan *plan, const struct numbering *numbering,
                          int logical)
{
    if (logical < 0 || logical >= numbering->count)
        return -EINVAL;

    /* Nothing tells which entry was dropped. */
    if (numbering->count < plan->layers.devices.count && mask_has_tiles(&plan->layers.devices))
        return -ENODATA;

    /* Past the end of the mask only under warn, or where a group stands for several devices. */
    int physical = mask_to_physical(&plan->layers.devices, logical);
    return physical < 0 ? -ENODATA : physical;
}

void finding_runtime_error(struct arena *arena, struct finding **findings,
                           const struct mask_plan *plan, const char *function, int error)
{
    const char *fault =
        error ? text_format(arena, "failed with error %d", error) : "gave an impossible count";

    findings_add(arena, findings, FINDING_RUNTIME_ERROR,
                 text_format(arena,
                             "%s %s: the %s runtime or its driver is at fault, not the mask, and "
                             "the program gets that error",
                             text_escape(arena, function), fault, plan->inputs.vendor->name),
                 "visshim doctor  # examines the runtime and its driver");
}
