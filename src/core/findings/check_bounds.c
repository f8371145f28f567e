/* Whether a mask stays inside what the process was given. */
#include "core/findings/check.h"
#include "core/mask/mask.h"
#include "core/record/allocation.h"
#include "core/record/written.h"
#include "util/text.h"

struct mask_request check_request_of(struct arena *arena, const struct layers *layers)
{
    return (struct mask_request){
        .devices = layers->devices,
        .subject = layers_describe(arena, layers->vendor, layers),
        .variable = layers_variable(layers),
        .may_show_none = layers->empty_alias != NULL,
    };
}

struct fix check_fix_for_request(const struct check *check, const struct mask_request *asked,
                                 const struct mask *meant)
{
    const struct layers *layers = &check->plan->layers;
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

/* Whether VISSHIM_MASKS=relative would give the request devices of its own `visshim run`. */
static bool relative_would_help(const struct mask_plan *plan, const struct mask *devices)
{
    const struct bounds *bounds = &plan->bounds;

    return plan->settings.masks != MASKS_RELATIVE && bounds->kind == BOUNDS_ALLOCATED &&
           mask_equal(&bounds->inner.devices, &bounds->given.devices) && devices->count &&
           !devices->has_names && mask_highest(devices) < bounds->given.devices.count;
}

/* The finding for a request that leaves the bounds, as far as all kinds of bounds share it. */
static struct mistake describe_outside(const struct check *check, const struct mask_request *asked)
{
    const struct mask_plan *plan = check->plan;
    struct arena *arena = check->arena;
    bool is_inherited = plan->bounds.kind == BOUNDS_INHERITED;
    struct mask meant;
    const char *advice = meant_within_bounds(check, &asked->devices, &meant);

    return (struct mistake){
        .code = is_inherited ? FINDING_MASK_WIDENED : FINDING_OUTSIDE_ALLOCATION,
        .variable = asked->variable,
        .fact = text_format(arena, "%s is outside %s %s",
                            asked->devices.limits
                                ? text_join(arena, asked->subject, " names a device that", "")
                                : "the mask was removed or set to all, which shows a device that",
                            is_inherited ? "the starting mask" : "the allocation",
                            text_escape(arena, mask_text(arena, &plan->bounds.given.devices))),
        .fix = advice && (asked->option || plan->layers.base.limits)
                   ? fix_advice(advice)
                   : check_fix_for_request(check, asked, &meant),
    };
}

static void report_widened(const struct check *check, const struct mask_request *asked)
{
    struct mistake mistake = describe_outside(check, asked);

    mistake.fact =
        text_join(check->arena, mistake.fact, ". Those devices may belong to another job", "");
    if (mistake.fix.edits)
        mistake.fix.caveat = "where the mask is set";
    check_report(check, mistake);
}

static void report_unchecked(const struct check *check, const struct mask_request *asked)
{
    struct arena *arena = check->arena;
    struct mistake mistake = describe_outside(check, asked);

    mistake.code = FINDING_ALLOCATION_UNCHECKED;
    mistake.fact = text_format(
        arena,
        "%s cannot be checked against the allocation %s. One has UUIDs and the other has numbers, "
        "and the runtime did not tell which number each UUID has",
        asked->subject, text_escape(arena, mask_text(arena, &check->plan->bounds.given.devices)));
    check_report(check, mistake);
}

/* Refuses the request, unless @p action says what the shim does instead. */
static void report_outside(const struct check *check, const struct mask_request *asked,
                           const char *action)
{
    const struct mask_plan *plan = check->plan;
    struct arena *arena = check->arena;
    struct mistake mistake = describe_outside(check, asked);
    const char *lift = plan->bounds.kind == BOUNDS_GRANTED
                           ? "or lift the limit: export VISSHIM_MODE=warn"
                           : "or lift the limit: unset " ALLOCATION_VARIABLE;

    if (asked->option || !relative_would_help(plan, &asked->devices)) {
        mistake.fix = check_add_caveat(arena, mistake.fix, lift);
    } else if (plan->settings.masks == MASKS_AUTO && settings_act(&plan->settings)) {
        mistake.fact = text_join(arena, mistake.fact,
                                 ". It cannot be counted within that, because a small number "
                                 "could then mean two different devices",
                                 "");
        mistake.fix = fix_set(arena, "VISSHIM_MASKS", "relative");
        mistake.fix.caveat = "or start the job with visshim run --relative";
    } else {
        mistake.fix = check_add_caveat(
            arena, mistake.fix,
            text_join(arena, "or start the job with visshim run --relative; ", lift, ""));
    }
    mistake.action = action;
    mistake.refuses = !action;
    check_report(check, mistake);
}

/* How many devices @p wanted shows before it leaves @p given. */
static int count_inside(const struct mask *wanted, const struct mask *given)
{
    for (int count = 0; count < wanted->count; count++) {
        struct mask head = mask_of(&wanted->entries[count], 1);

        if (mask_compare(&head, given) != MASK_INSIDE)
            return count;
    }
    return given->count;
}

struct mask check_request(const struct check *check, const struct mask_request *asked,
                          struct deferred_findings *deferred)
{
    const struct mask_plan *plan = check->plan;
    const struct machine *machine = plan->inputs.machine;
    const struct mask *given = &plan->bounds.given.devices;
    bool is_limit = plan->bounds.kind != BOUNDS_INHERITED;
    bool acts = is_limit && settings_act(&plan->settings);
    const struct check later = {check->arena, plan, &deferred->findings};
    enum mask_relation relation =
        bounds_compare(check->arena, &plan->bounds, &asked->devices, machine);

    /* A UUID that no device has gives nothing, and gets `mask-out-of-range` alone. */
    if (relation == MASK_INCOMPARABLE && is_limit)
        report_unchecked(&later, asked);
    if (relation != MASK_OUTSIDE)
        return asked->devices;
    if (!asked->devices.limits && is_limit) {
        report_outside(check, asked, "visshim shows only the allocation");
        return acts ? *given : asked->devices;
    }

    /* With two devices, `0,1,2,3` does not leave `0,1`: a list ends at a missing device. */
    int inside = mask_count_before_doubt(&asked->devices, given);
    if (!is_limit && given->has_names)
        inside = count_inside(&asked->devices, given);
    if (inside >= 0 && machine->device_count &&
        mask_to_physical(&asked->devices, inside) >= machine->device_count)
        return asked->devices;
    /* Intel's OpenCL and SYCL are never counted, so the answer cannot wait for a count. */
    if (vendor_has_handles(plan->inputs.vendor) && inside > 0 && acts && !asked->option) {
        report_outside(check, asked, "visshim leaves out the devices that are not in it");
        return mask_intersect(check->arena, &asked->devices, given);
    }
    if (vendor_has_handles(plan->inputs.vendor) && !inside)
        inside = -1;

    const struct check *when = inside >= 0 || asked->may_show_none ? &later : check;

    deferred->count = inside < 0 ? 0 : inside;
    if (is_limit)
        report_outside(when, asked, NULL);
    else
        report_widened(when, asked);
    return asked->devices;
}

void check_bounds(const struct check *check, struct layers *layers,
                  struct deferred_findings *deferred)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct bounds *bounds = &check->plan->bounds;
    struct arena *arena = check->arena;
    bool is_as_given = mask_equal(&layers->devices, &bounds->given.devices);

    if (is_as_given && (bounds->kind != BOUNDS_ALLOCATED ||
                        !written_is_restored(arena, inputs->vendor, inputs->environment)))
        return;

    /* A mask that start-up has put back is reported as the removed one that it stands for. */
    struct mask_request asked = check_request_of(arena, layers);
    if (is_as_given)
        asked.devices = (struct mask){0};

    struct mask shown = check_request(check, &asked, deferred);
    struct mask base = layers->base;

    if (mask_equal(&shown, &asked.devices))
        return;
    if (asked.devices.limits)
        layers->upper = layers->devices = shown;
    else
        *layers = bounds->given;
    layers->base = base;
    if (inputs->vendor->grammar.mask_must_ascend)
        layers->upper = layers->devices = mask_sorted(arena, &layers->devices);
}

void check_record(const struct check *check)
{
    const char *record = environment_get(check->plan->inputs.environment, ALLOCATION_VARIABLE);
    struct arena *arena = check->arena;

    if (check->plan->bounds.has_bad_record)
        check_report(
            check, (struct mistake){
                       .code = FINDING_BAD_SETTING,
                       .variable = ALLOCATION_VARIABLE,
                       .fact = text_join(arena, text_assignment(arena, ALLOCATION_VARIABLE, record),
                                         " is not a record that `visshim run` wrote, ",
                                         "so it limits nothing"),
                       .fix = fix_set(arena, ALLOCATION_VARIABLE, NULL),
                   });
}

void check_grant(const struct check *check, int count)
{
    static const enum finding_code causes[] = {FINDING_MASK_WIDENED, FINDING_MASK_IGNORED,
                                               FINDING_WRONG_VARIABLE, FINDING_OUTSIDE_ALLOCATION};
    const struct plan_inputs *inputs = &check->plan->inputs;
    struct arena *arena = check->arena;
    struct grant grant = grant_read(arena, inputs->environment);

    /* Intel's runtime may count tiles where the scheduler counts cards. */
    if (!grant.scheduler || count <= grant.count || vendor_has_handles(inputs->vendor))
        return;
    for (size_t i = 0; i < LENGTH(causes); i++)
        if (findings_find(*check->findings, causes[i]))
            return;

    const char *masks = check_describe_masks(check);
    const char *statement = text_assignment(arena, grant.variable,
                                            environment_get(inputs->environment, grant.variable));
    check_report(
        check,
        (struct mistake){
            .code = FINDING_GRANT_EXCEEDED,
            .variable = layers_variable(&check->plan->layers),
            .fact = text_format(arena,
                                "%s granted %d GPU%s (%s), but the program sees %d under %s. The "
                                "others may belong to another job",
                                grant.scheduler, grant.count, grant.count == 1 ? "" : "s",
                                statement, count, masks ? masks : "no mask"),
            .fix = fix_advice(text_format(arena,
                                          "keep the mask that %s sets: look for the line or the "
                                          "container option that %s it",
                                          grant.scheduler, masks ? "overwrites" : "removes")),
        });
}
