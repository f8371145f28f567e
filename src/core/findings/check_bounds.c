/* Checks that a mask stays inside the allocation, a scheduler's grant or the inherited mask. */
#include "core/findings/check.h"

struct mask_request check_request_of(struct arena *arena, const struct layers *layers)
{
    return (struct mask_request){
        .devices = layers->devices,
        .subject = layers_describe(arena, layers),
        .variable = layers_variable(layers),
        .may_show_none = layers->empty_alias != NULL,
    };
}

struct fix check_fix_for_request(const struct check *check, const struct mask_request *asked,
                                 const struct mask *meant)
{
    const struct layers *layers = check->layers;
    struct arena *arena = check->arena;
    struct mask typed = mask_to_relative(arena, &layers->base, meant);
    struct fix fix = {0};

    if (layers->vendor->grammar.mask_must_ascend)
        typed = mask_sorted(arena, &typed);
    if (asked->option)
        return fix_advice(text_join(arena, asked->option, " ", mask_text(arena, &typed)));
    if (!layers->base.limits && asked->devices.limits)
        return meant_fix(check);
    variables_set_devices(arena, &fix.edits, layers, meant, ALIASES_IN_USE);
    return fix;
}

struct fix check_add_caveat(struct arena *arena, struct fix fix, const char *caveat)
{
    if (fix.edits)
        fix.caveat = caveat;
    else
        fix.advice = text_join(arena, fix.advice, "  # ", caveat);
    return fix;
}

/* Whether VISSHIM_MASKS=relative would map @p devices into the allocation. Not for a nested run. */
static bool relative_would_help(const struct mask_plan *plan, const struct mask *devices)
{
    const struct bounds *bounds = &plan->bounds;

    return plan->settings.masks != MASKS_RELATIVE && bounds->kind == BOUNDS_ALLOCATED &&
           mask_equal(&bounds->inner.devices, &bounds->given.devices) && devices->count &&
           !devices->has_names && mask_highest(devices) < bounds->given.devices.count;
}

static struct fix fix_outside(const struct check *check, const struct mask_request *asked)
{
    struct mask meant;
    const char *advice = meant_within_bounds(check, &asked->devices, &meant);

    if (advice && (asked->option || check->layers->base.limits))
        return fix_advice(advice);
    return check_fix_for_request(check, asked, &meant);
}

/* The beginning of the message, up to the list of the given devices. */
static const char *describe_outside(struct arena *arena, const struct mask_request *asked,
                                    bool is_inherited)
{
    if (asked->devices.limits)
        return text_join(arena, asked->subject, " names a device that is outside ",
                         is_inherited ? "the starting mask" : "the allocation");
    return is_inherited ? "the mask was removed or set to all, which shows a device that is "
                          "outside the starting mask"
                        : "the mask was removed or set to all, but this job's allocation is";
}

/* The finding for a request that leaves the bounds. The caller adds what the shim does about it. */
static struct finding *report_outside(const struct check *check, const struct mask_request *asked)
{
    const struct mask_plan *plan = check->plan;
    struct arena *arena = check->arena;
    bool is_inherited = plan->bounds.kind == BOUNDS_INHERITED;
    struct fix fix = fix_outside(check, asked);
    const char *remark = "";
    const char *how_to_lift = plan->bounds.kind == BOUNDS_GRANTED
                                  ? "or lift the limit: export VISSHIM_MODE=warn"
                                  : "or lift the limit: unset " ALLOCATION_VARIABLE;

    if (is_inherited) {
        remark = ". Those devices may belong to another job";
        if (fix.edits)
            fix.caveat = "where the mask is set";
    } else if (asked->option || !relative_would_help(plan, &asked->devices)) {
        fix = check_add_caveat(arena, fix, how_to_lift);
    } else if (plan->settings.masks == MASKS_AUTO && settings_may_act(&plan->settings)) {
        remark = ". It cannot be counted within that, because a small number could then mean two "
                 "different devices";
        fix = fix_set(arena, "VISSHIM_MASKS", "relative");
        fix.caveat = "or start the job with visshim run --relative";
    } else {
        fix = check_add_caveat(
            arena, fix,
            text_join(arena, "or start the job with visshim run --relative; ", how_to_lift, ""));
    }
    return check_report(check, is_inherited ? FINDING_MASK_WIDENED : FINDING_OUTSIDE_ALLOCATION,
                        asked->variable, fix, "%s %s%s",
                        describe_outside(arena, asked, is_inherited),
                        mask_describe(arena, &plan->bounds.given.devices), remark);
}

/* How many entries of @p wanted come before the first that is outside @p given. */
static int count_inside(const struct mask *wanted, const struct mask *given)
{
    for (int count = 0; count < wanted->count; count++) {
        struct mask head = mask_of(&wanted->entries[count], 1);

        if (mask_compare(&head, given) != MASK_INSIDE)
            return count;
    }
    return given->count;
}

struct mask check_request(const struct check *check, const struct mask_request *asked)
{
    const struct bounds *bounds = &check->plan->bounds;
    const struct mask *given = &bounds->given.devices;
    const struct mask *wanted = &asked->devices;
    struct arena *arena = check->arena;
    const struct check later = check_later(check);
    bool is_limit = bounds->kind != BOUNDS_INHERITED;
    bool acts = is_limit && settings_may_act(&check->plan->settings);
    enum mask_relation relation = bounds_compare(arena, bounds, wanted, check->machine);

    /*
     * This finding waits for the runtime's count. If no device has the UUID, the count is 0, and
     * `mask-out-of-range` is the only finding.
     */
    if (relation == MASK_INCOMPARABLE && is_limit)
        check_report(&later, FINDING_ALLOCATION_UNCHECKED, asked->variable,
                     fix_outside(check, asked),
                     "%s cannot be checked against the allocation %s. One has UUIDs and the other "
                     "has numbers, and the runtime did not tell which number each UUID has",
                     asked->subject, mask_describe(arena, given));
    if (relation != MASK_OUTSIDE)
        return *wanted;
    if (!wanted->limits && is_limit) {
        check_add_action(check, report_outside(check, asked), "visshim shows only the allocation");
        return acts ? *given : *wanted;
    }

    /* With only two devices, `0,1,2,3` stays inside `0,1`: a list ends at a missing device. */
    bool waits_for_count = !is_limit && (given->has_names || (wanted->limits && !asked->option));
    struct mask numbers = bounds_as_numbers(arena, given, check->machine);
    int inside =
        waits_for_count ? count_inside(wanted, given) : mask_count_before_missing(wanted, &numbers);
    int device_count = check->machine->device_count;
    if (inside >= 0 && device_count && mask_to_physical(wanted, inside) >= device_count)
        return *wanted;
    /* Intel's OpenCL and SYCL never give the shim a count, so it must decide now. */
    if (vendor_has_handles(check->vendor) && inside > 0 && acts && !asked->option) {
        check_add_action(check, report_outside(check, asked),
                         "visshim leaves out the devices that are not in it");
        return mask_intersect(arena, wanted, given);
    }
    /* Do not defer the finding if the machine's list shows that the outside device exists. */
    if ((vendor_has_handles(check->vendor) && !inside) ||
        (is_limit && check->machine->device_uuids))
        inside = -1;

    struct finding *finding =
        report_outside(inside >= 0 || asked->may_show_none ? &later : check, asked);
    if (finding && inside > 0)
        finding->above_count = inside;
    if (is_limit)
        check_refuse(check, finding);
    return *wanted;
}

static void report_bad_record(const struct check *check)
{
    const char *record = environment_get(check->environment, ALLOCATION_VARIABLE);

    check_report(check, FINDING_BAD_SETTING, ALLOCATION_VARIABLE,
                 fix_set(check->arena, ALLOCATION_VARIABLE, NULL),
                 "%s is not a record that `visshim run` wrote, so it limits nothing",
                 text_assignment(check->arena, ALLOCATION_VARIABLE, record));
}

void check_bounds(const struct check *check, struct layers *layers)
{
    const struct bounds *bounds = &check->plan->bounds;
    struct arena *arena = check->arena;
    bool is_as_given = mask_equal(&layers->devices, &bounds->given.devices);

    if (bounds->has_bad_record)
        report_bad_record(check);
    if (is_as_given && (bounds->kind != BOUNDS_ALLOCATED ||
                        !written_is_restored(arena, check->vendor, check->environment)))
        return;

    /* If the repair at start-up put the allocation back, report that the mask was removed. */
    struct mask_request asked = check_request_of(arena, layers);
    if (is_as_given)
        asked.devices = (struct mask){0};

    struct mask shown = check_request(check, &asked);
    struct mask base = layers->base;

    if (mask_equal(&shown, &asked.devices))
        return;
    if (asked.devices.limits)
        layers->upper = layers->devices = shown;
    else
        *layers = bounds->given;
    layers->base = base;
    if (check->vendor->grammar.mask_must_ascend)
        layers->upper = layers->devices = mask_sorted(arena, &layers->devices);
}

void check_grant(const struct check *check, int count)
{
    static const enum finding_code causes[] = {FINDING_MASK_WIDENED, FINDING_MASK_IGNORED,
                                               FINDING_WRONG_VARIABLE, FINDING_OUTSIDE_ALLOCATION};
    struct arena *arena = check->arena;
    struct grant grant = grant_read(arena, check->environment);

    /* Intel's runtime may count tiles where the scheduler counts cards. */
    if (!grant.scheduler || count <= grant.count || vendor_has_handles(check->vendor))
        return;
    for (size_t i = 0; i < LENGTH(causes); i++)
        if (findings_find(*check->findings, causes[i]))
            return;

    const char *masks = check_describe_masks(check);
    const char *typed = environment_get(check->environment, grant.variable);
    const char *advice = text_format(
        arena, "keep the mask that %s sets: look for the line or the container option that %s it",
        grant.scheduler, masks ? "overwrites" : "removes");

    check_report(check, FINDING_GRANT_EXCEEDED, layers_variable(check->layers), fix_advice(advice),
                 "%s granted %d GPU%s (%s), but the program sees %d under %s. The others may "
                 "belong to another job",
                 grant.scheduler, grant.count, plural(grant.count),
                 text_assignment(arena, grant.variable, typed), count, masks ? masks : "no mask");
}
