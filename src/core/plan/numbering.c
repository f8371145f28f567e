/* Step 3 of plan.h: whether the runtime has obeyed, going by the number of its devices. */
#include <errno.h>

#include "core/findings/check.h"

/* No machine has this many devices, so a larger count is garbage from the runtime. */
enum {
    COUNT_LIMIT = 1 << 16
};

/* Numbers the devices of @p list from 0, up to the first that the runtime does not have. */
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

/* Checks all of the vendor's interfaces, so that the message is the same for each of them. */
static bool knows_every_ordinal(const struct vendor *vendor, const struct interface *api)
{
    FOR_EACH (layer, vendor->apis)
        if (!(*layer)->ordinals_complete)
            return false;
    return api->ordinals_complete;
}

/* NVIDIA's driver is never translated. Translating cudart alone would give a device two numbers. */
static bool may_translate(const struct vendor *vendor, const struct count_result *answer)
{
    return !vendor->driver_is_verified || (answer->api != vendor->apis[0] && !answer->has_driver);
}

static void report_ignored(const struct check *check, const struct count_result *answer,
                           const struct mask *list)
{
    const char *action = "visshim applies the mask itself";

    if (answer->api->handles)
        action = "visshim cannot apply the mask for this vendor";
    else if (list->has_names)
        action = "visshim cannot apply a mask of UUIDs";
    else if (!may_translate(check->vendor, answer))
        action = "visshim cannot apply the mask on this vendor's driver. Set VISSHIM_VENDOR if "
                 "the driver is another vendor's";
    else if (!knows_every_ordinal(check->vendor, answer->api))
        action = "visshim applies the mask itself, but it may not know every function of this "
                 "runtime that takes a device number";

    struct finding *finding =
        check_report(check, FINDING_MASK_IGNORED, NULL,
                     fix_advice("visshim doctor  # checks the vendor and its variable"),
                     "the runtime ignored %s and shows %d device%s", check_describe_masks(check),
                     answer->count, plural(answer->count));
    check_add_action(check, finding, action);
}

/* Whether the runtime shows more devices than @p mask names. A group stands for any number. */
static bool shows_more(const struct vendor *vendor, const struct mask *mask, int count)
{
    return mask->limits && count > mask->count &&
           !(mask->has_names && vendor->grammar.group_prefix);
}

static void check_obedience(const struct check *check, const struct count_result *answer,
                            struct numbering *numbering)
{
    const struct mask_plan *plan = check->plan;
    const struct vendor *vendor = check->vendor;
    const struct layers *layers = check->layers;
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
        report_ignored(check, answer, list);
    if (settings_may_act(&plan->settings) && !list->has_names && !answer->api->handles &&
        may_translate(vendor, answer))
        translate(check->arena, list, numbering);
}

/* The runtime did not read the plan's view, so no finding may say that visshim corrected it. */
static void withdraw_actions(const struct check *check)
{
    for (struct finding *finding = *check->findings; finding; finding = finding->next) {
        const struct edit *edit = edits_find(check->plan->view, finding->variable);

        if (finding->action && !finding->refuses && edit &&
            !text_equal(edit->value, environment_get(check->environment, edit->name)))
            finding_set_action(check->arena, finding, "visshim cannot correct it for this runtime");
    }
}

/*
 * A library that the shim does not know has read the real mask. With the allocation 2,3 and the
 * mask "0", the runtime is then on device 0 and not on 2, though the count is the same.
 */
static void check_real_mask(const struct check *check, int count)
{
    const struct mask_plan *plan = check->plan;
    const struct mask *planned = &plan->layers.devices;
    struct arena *arena = check->arena;
    struct layers real = layers_read(arena, check->vendor, check->environment);

    withdraw_actions(check);
    if (!plan->view || !count || plan->bounds.kind != BOUNDS_ALLOCATED ||
        bounds_compare(arena, &plan->bounds, &real.devices, check->machine) != MASK_OUTSIDE ||
        (count <= planned->count && (!real.devices.limits || mask_equal(&real.devices, planned))))
        return;

    const char *name = real.winner ? real.winner->name : vendor_variable(check->vendor);
    struct fix fix = fix_set(arena, name, mask_text(arena, planned));

    *check->findings = NULL;
    check_refuse(check, check_report(check, FINDING_OUTSIDE_ALLOCATION, name, fix,
                                     "%s gives devices outside the allocation, and the runtime "
                                     "reads it where visshim cannot correct it",
                                     name));
}

bool count_is_valid(const struct count_result *answer)
{
    return answer->error ? answer->error == answer->api->no_device
                         : answer->count >= 0 && answer->count <= COUNT_LIMIT;
}

static void check_answer(const struct check *check, const struct count_result *answer,
                         struct numbering *numbering)
{
    const struct mask_plan *plan = check->plan;
    bool reports = plan->settings.mode != MODE_OFF;

    if (!count_is_valid(answer)) {
        numbering->state = NUMBERING_BROKEN;
        /* NVIDIA's driver gives this error for a repeated device, or a bad CUDA_DEVICE_ORDER. */
        bool is_explained = answer->error == answer->api->invalid_device &&
                            (plan->stops_runtime || mask_plan_is_misread(plan));

        if (reports && !is_explained)
            finding_runtime_error(check->arena, check->findings, plan, answer->function,
                                  answer->error);
        return;
    }
    numbering->count = numbering->runtime_count = answer->error ? 0 : answer->count;

    bool checks_count = reports && !mask_plan_is_misread(plan);
    if (checks_count && plan->layers.devices.limits)
        check_obedience(check, answer, numbering);
    if (answer->is_hooked && answer->missed_view && numbering->state != NUMBERING_TRANSLATED)
        check_real_mask(check, numbering->count);
    for (const struct finding *deferred = plan->deferred; deferred; deferred = deferred->next)
        if (numbering->count > deferred->above_count)
            findings_append(check->arena, check->findings, deferred);
    if (!checks_count || findings_refuse(*check->findings))
        return;

    bool saw_all = numbering->state == NUMBERING_TRANSLATED && !plan->layers.lower.limits;
    if (plan->layers.devices.limits)
        check_shortfall(check, numbering->count,
                        saw_all ? numbering->runtime_count : advice_device_count(&plan->inputs));
    else
        check_wrong_variable(check, numbering->count);
    check_selector_count(check, numbering->count);
    check_grant(check, numbering->count);
    /* The fix for `mask-out-of-range` also sorts the list, so it needs no second finding. */
    if (plan->layers.upper.was_sorted && numbering->count > 1 &&
        !findings_find(*check->findings, FINDING_MASK_OUT_OF_RANGE))
        finding_order_ignored(check, check_describe_masks(check), &plan->layers.upper, NULL);
}

int numbering_make(struct arena *arena, const struct mask_plan *plan,
                   const struct count_result *answer, struct numbering *numbering)
{
    const struct check check = check_of(arena, plan, &numbering->findings);

    *numbering = (struct numbering){.state = NUMBERING_NATIVE};
    findings_copy(arena, &numbering->findings, plan->findings);
    if (!findings_refuse(plan->findings))
        check_answer(&check, answer, numbering);
    findings_drop_effects(&numbering->findings);
    if (findings_refuse(numbering->findings))
        *numbering =
            (struct numbering){.state = NUMBERING_REFUSED, .findings = numbering->findings};
    return arena_status(arena);
}

bool numbering_explains_no_device(const struct mask_plan *plan, const struct numbering *numbering)
{
    return !numbering->count && (findings_find(numbering->findings, FINDING_NO_DEVICE) ||
                                 findings_find_cause(numbering->findings, FINDING_NO_DEVICE) ||
                                 !layers_are_readable(&plan->layers));
}

int numbering_to_physical(const struct mask_plan *plan, const struct numbering *numbering,
                          int logical)
{
    if (logical < 0 || logical >= numbering->count)
        return -EINVAL;

    /* The runtime dropped a card or a tile, and nothing tells which one. */
    if (numbering->count < plan->layers.devices.count && mask_has_tiles(&plan->layers.devices))
        return -ENODATA;

    /* logical is past the mask's end only under `warn`, or if a group names several devices. */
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
                             "%s %s. The fault is in the %s runtime or its driver, not in the mask",
                             text_escape(arena, function), fault, plan->inputs.vendor->name),
                 advice_lacks_nodes(plan->inputs.vendor, plan->inputs.machine)
                     ? advice_for_container(arena, plan->inputs.vendor)
                     : "visshim doctor  # examines the runtime and its driver");
}

void finding_devices_hidden(struct arena *arena, struct finding **findings,
                            const struct mask_plan *plan, const char *function)
{
    const struct layers *layers = &plan->layers;
    bool is_lower = layers->lower.limits && !layers->lower.count;
    const struct mask *mask = is_lower ? &layers->lower : &layers->upper;

    /* A mask that gives no device by mistake has its own finding. */
    if (!mask->limits || mask->count || mask->flaws || !mask->typed ||
        plan->settings.mode == MODE_OFF || findings_refuse(plan->findings))
        return;

    const char *name = is_lower ? layers->vendor->lower_variable : layers_variable(layers);
    const char *advice =
        text_format(arena, "if the program should use a device, name one where %s is set", name);
    const struct check check = check_of(arena, plan, findings);

    check_report(&check, FINDING_DEVICES_HIDDEN, name, fix_advice(advice),
                 "%s needs a device, but %s hides every device", text_escape(arena, function),
                 text_assignment(arena, name, mask->typed));
}
