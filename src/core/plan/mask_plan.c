/* Step 2 of plan.h: from the variables of a process to the mask that its runtime is to read. */
#include "core/findings/check.h"
#include "core/plan/rank.h"

/* The view has the mask in one alias and removes the others, so that precedence cannot matter. */
static void make_view(struct arena *arena, struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    const struct layers *layers = &plan->layers;
    const struct variable *winner = layers->winner;
    bool refused = findings_refuse(plan->findings);
    bool winner_is_read = winner && winner->kind == VARIABLE_READ;
    const char *carrier = winner_is_read ? winner->name : vendor_variable(vendor);

    FOR_EACH_VARIABLE (variable, vendor) {
        const struct mask *typed = &layers->aliases[variable - vendor->variables];
        /* The runtime may need a VARIABLE_UNPROVEN alias beside its own, so that one stays. */
        bool stays =
            variable->kind == VARIABLE_UNPROVEN && winner_is_read && !refused && !plan->hides_mask;

        edits_set(arena, &plan->view, variable->name, stays ? mask_text(arena, typed) : NULL);
    }
    if (refused)
        edits_set(arena, &plan->view, carrier, "-1");
    else if (!plan->hides_mask)
        edits_set(arena, &plan->view, carrier, mask_text(arena, &layers->upper));
    /* Keep an empty alias: releases differ on its meaning, and only the runtime knows its own. */
    if (layers->empty_alias && !refused)
        edits_set(arena, &plan->view, layers->empty_alias->name, "");
    if (vendor->lower_variable)
        edits_set(arena, &plan->view, vendor->lower_variable, mask_text(arena, &layers->lower));

    const char *sibling = bypass_sibling_mask(arena, plan);
    if (sibling)
        edits_set(arena, &plan->view, vendor->lower_layer->sibling_variable, sibling);
}

static bool hides_mask(const struct mask_plan *plan)
{
    const struct mask *upper = &plan->layers.upper;

    return settings_may_act(&plan->settings) && plan->settings.always_renumber && upper->limits &&
           !upper->has_names && !vendor_has_handles(plan->inputs.vendor) &&
           !plan->inputs.vendor->driver_is_verified && !plan->layers.empty_alias;
}

int mask_plan_make(struct arena *arena, const struct plan_inputs *inputs, struct mask_plan *plan)
{
    *plan = (struct mask_plan){.inputs = *inputs};
    plan->settings = settings_read(arena, inputs->environment, &plan->findings);

    /* The program may have set a mask since start-up, which overrules one that visshim wrote. */
    struct edit *updates =
        settings_may_act(&plan->settings) ? written_update(arena, inputs->environment) : NULL;
    char *const *environment =
        updates ? environment_edit(arena, inputs->environment, updates) : inputs->environment;
    plan->layers = layers_read(arena, inputs->vendor, environment);
    if (plan->settings.mode == MODE_OFF) {
        plan->findings = NULL;
        return arena_status(arena);
    }

    struct layers inherited = vendor_masks_match(inputs->vendor, inputs->started_with, environment)
                                  ? plan->layers
                                  : layers_read(arena, inputs->vendor, inputs->started_with);
    plan->bounds = bounds_read(arena, environment, &inherited, inputs->machine);

    /* The variables are checked as they were typed, and the bounds against the physical devices. */
    struct check check = check_of(arena, plan, &plan->findings);
    check.deferred = &plan->deferred;

    struct layers physical = relative_resolve(&check, plan, environment);
    plan->needs_uuids = bounds_need_uuids(&plan->bounds, &physical.devices) ||
                        (plan->settings.masks == MASKS_AUTO &&
                         bounds_need_uuids(&plan->bounds, &plan->layers.devices));
    plan->hides_mask = hides_mask(plan);
    check_variables(&check, plan);
    plan->layers = physical;
    check_bounds(&check, &plan->layers);
    narrow_to_rank(arena, plan);
    check_selector(&check);
    /* Decide again, because check_bounds() may have replaced the mask with the allocation. */
    plan->hides_mask = hides_mask(plan);
    if (settings_may_act(&plan->settings))
        make_view(arena, plan);
    return arena_status(arena);
}

int mask_plan_predict(struct arena *arena, const struct plan_inputs *typed, struct mask_plan *plan)
{
    struct plan_inputs inputs = *typed;
    char *const *first = typed->started_with ? typed->started_with : typed->environment;

    inputs.started_with = repair_environment(arena, first, typed->machine);
    /* The shim repairs only the masks that a process starts with, not those that it sets later. */
    if (vendor_masks_match(typed->vendor, first, typed->environment))
        inputs.environment = repair_environment(arena, typed->environment, typed->machine);
    return mask_plan_make(arena, &inputs, plan);
}

bool mask_plan_is_misread(const struct mask_plan *plan)
{
    const struct layers *layers = &plan->layers;

    return !settings_may_act(&plan->settings) &&
           (layers->upper.flaws || layers->lower.flaws ||
            findings_find(plan->findings, FINDING_DOUBLE_MASK) ||
            findings_find(plan->findings, FINDING_ALIAS_OBEYED));
}

/* Whether some alias in @p environment holds @p mask. */
static bool is_in_an_alias(struct arena *arena, const struct vendor *vendor,
                           char *const *environment, const struct mask *mask)
{
    struct layers layers = layers_read(arena, vendor, environment);

    FOR_EACH_VARIABLE (alias, vendor)
        if (mask_equal(layers_alias(&layers, alias), mask))
            return true;
    return false;
}

const char *mask_plan_changed_variable(struct arena *arena, const struct mask_plan *plan,
                                       char *const *environment)
{
    const struct vendor *vendor = plan->inputs.vendor;

    FOR_EACH_MASK_NAME (name, vendor) {
        const char *before = environment_get(plan->inputs.environment, name);
        const char *now = environment_get(environment, name);

        if (text_equal(before, now))
            continue;

        struct mask planned = mask_parse(arena, before, vendor);
        struct mask current = mask_parse(arena, now, vendor);
        /* To add or remove CUDA="4,6" beside HIP="4,6" changes nothing. */
        bool is_copy =
            !text_equal(name, vendor->lower_variable) && planned.limits != current.limits &&
            (current.limits ? is_in_an_alias(arena, vendor, plan->inputs.environment, &current)
                            : is_in_an_alias(arena, vendor, environment, &planned));
        if (!is_copy && !mask_equal(&planned, &current))
            return name;
    }
    return NULL;
}
