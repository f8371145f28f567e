/*
 * Masks that are positions in the allocation: inside the allocation 4,6, the mask 1 means device 6.
 *
 * Only the runtime's view gets the physical numbers. The environment keeps the text, so a child
 * works out the same devices, and a mask is never converted twice.
 */
#include "core/findings/check.h"

/* The devices in which a mask's numbers would be positions, or NULL if masks are physical. */
static const struct layers *find_base(const struct mask_plan *plan)
{
    if (plan->bounds.kind != BOUNDS_ALLOCATED || !settings_may_act(&plan->settings) ||
        plan->settings.masks == MASKS_PHYSICAL)
        return NULL;
    return plan->settings.masks == MASKS_AUTO ? &plan->bounds.inner : &plan->bounds.given;
}

/* The layers without the variables that still hold what `visshim run` left in them. */
static struct layers read_changed(struct arena *arena, const struct layers *now,
                                  const struct layers *base, char *const *environment)
{
    const struct vendor *vendor = now->vendor;
    struct edit *unchanged = NULL;
    /* HIP="0,1" over ROCR="4,6" means other devices once ROCR is unset, so it counts as changed. */
    bool has_lost_one = (base->lower.limits && !now->lower.limits) ||
                        (base->winner && !layers_alias(now, base->winner)->limits);

    FOR_EACH_VARIABLE (alias, vendor) {
        const struct mask *mask = layers_alias(now, alias);
        bool is_same = !has_lost_one && mask_equal(mask, layers_alias(base, alias));

        if (mask->limits && (is_same || mask_equal(mask, &base->devices)))
            edits_set(arena, &unchanged, alias->name, NULL);
    }
    if (vendor->lower_variable &&
        (mask_equal(&now->lower, &base->lower) || mask_equal(&now->lower, &base->devices)))
        edits_set(arena, &unchanged, vendor->lower_variable, NULL);
    return layers_read(arena, vendor, environment_edit(arena, environment, unchanged));
}

/*
 * Whether a number could mean two devices. In the allocation 1,2, the number 1 could be device 1,
 * or position 1, which is device 2. As a physical number it indexes @p lower, which may be no mask.
 */
static bool is_ambiguous(const struct check *check, const struct mask *lower)
{
    const struct mask_plan *plan = check->plan;
    struct mask given =
        bounds_as_numbers(check->arena, &plan->bounds.given.devices, check->machine);
    struct mask base = bounds_as_numbers(check->arena, &plan->bounds.inner.devices, check->machine);
    struct mask indexed = bounds_as_numbers(check->arena, lower, check->machine);

    for (int number = 0; number < base.count; number++) {
        int physical = mask_to_physical(&indexed, number);

        if (mask_to_logical(&given, physical) >= 0 && base.entries[number].index != physical)
            return true;
    }
    return false;
}

/* VISSHIM_MASKS=auto: whether @p numbers are positions. Read as physical, they give @p devices. */
static bool auto_reads_as_positions(const struct check *check, const struct mask *numbers,
                                    const struct mask *lower, const struct mask *devices)
{
    const struct mask_plan *plan = check->plan;
    const struct mask *base = &plan->bounds.inner.devices;
    struct mask counted = mask_from_relative(check->arena, base, numbers);

    return !numbers->has_names && counted.count == numbers->count &&
           mask_compare(&counted, base) == MASK_INSIDE &&
           bounds_compare(check->arena, &plan->bounds, devices, check->machine) != MASK_INSIDE &&
           !is_ambiguous(check, lower);
}

static void report_relative(const struct check *check, const struct mask_request *asked)
{
    struct arena *arena = check->arena;
    const struct mask *base = &check->plan->bounds.inner.devices;
    struct fix fix = check_fix_for_request(check, asked, &asked->devices);
    /* Suggest --relative only outside a nested run, since it uses the outermost allocation. */
    const char *caveat = mask_equal(base, &check->plan->bounds.given.devices)
                             ? "where the mask is set; or confirm with visshim run --relative"
                             : "where the mask is set";
    struct finding *finding = check_report(
        check, FINDING_MASK_RELATIVE, asked->variable, check_add_caveat(arena, fix, caveat),
        "%s is outside the allocation %s", asked->subject, mask_describe(arena, base));

    check_add_action(check, finding,
                     text_format(arena, "visshim counts from 0 within it, and gives device%s %s",
                                 plural(asked->devices.count),
                                 mask_describe(arena, &asked->devices)));
}

static void report_too_high(const struct check *check, const struct mask_request *asked)
{
    struct arena *arena = check->arena;
    const struct mask *base = &check->plan->bounds.given.devices;
    bool is_physical = mask_compare(&asked->devices, base) == MASK_INSIDE;
    struct fix fix = check_fix_for_request(check, asked, is_physical ? &asked->devices : base);
    const char *caveat = is_physical ? "or drop --relative, if a launcher writes physical numbers"
                                     : "where the mask is set";
    struct finding *finding = check_report(
        check, FINDING_OUTSIDE_ALLOCATION, asked->variable, check_add_caveat(arena, fix, caveat),
        "%s counts within the allocation %s (VISSHIM_MASKS=relative), which has only %d device%s",
        asked->subject, mask_describe(arena, base), base->count, plural(base->count));

    check_refuse(check, finding);
}

/* Gives @p mask the entries of @p meaning, but keeps its typed text for messages to quote. */
static void replace_entries(struct mask *mask, struct mask meaning)
{
    meaning.typed = mask->typed;
    *mask = meaning;
}

static struct layers make_physical(struct arena *arena, struct layers layers,
                                   const struct layers *base)
{
    if (layers.lower.limits) {
        /* Only the lower mask changes, because an upper mask is already positions in it. */
        replace_entries(&layers.lower, mask_from_relative(arena, &base->devices, &layers.lower));
    } else {
        layers.lower = base->lower;
        replace_entries(&layers.upper, mask_from_relative(arena, &base->upper, &layers.upper));
        for (size_t i = 0; i < LENGTH(layers.aliases); i++)
            if (layers.aliases[i].count)
                replace_entries(&layers.aliases[i], layers.upper);
    }
    layers.devices = mask_compose(arena, &layers.lower, &layers.upper);
    return layers;
}

struct layers relative_resolve(const struct check *check, struct mask_plan *plan,
                               char *const *environment)
{
    struct arena *arena = check->arena;
    const struct layers *base = find_base(plan);
    bool is_auto = plan->settings.masks == MASKS_AUTO;

    if (!base || (is_auto && mask_equal(&plan->layers.devices, &base->devices)))
        return plan->layers;

    struct layers changed = read_changed(arena, &plan->layers, base, environment);
    struct mask numbers = changed.lower.limits ? changed.lower : changed.upper;
    struct mask lower = changed.lower.limits ? (struct mask){0} : plan->layers.lower;
    /* Under a new ROCR="0", Slurm's CUDA="2,3" leaves no device. Then go by the new mask alone. */
    struct mask devices = plan->layers.devices.count ? plan->layers.devices : changed.devices;

    if (!is_auto)
        plan->layers.base = changed.base = base->devices;
    if (!numbers.count || (is_auto && !auto_reads_as_positions(check, &numbers, &lower, &devices)))
        return plan->layers;
    plan->layers = changed;

    struct layers physical = make_physical(arena, changed, base);
    struct mask_request asked = check_request_of(arena, &changed);
    if (is_auto) {
        asked.devices = plan->relative_devices = physical.devices;
        report_relative(check, &asked);
    } else if (mask_highest(&numbers) >= base->devices.count) {
        asked.devices = numbers;
        report_too_high(check, &asked);
    }
    return physical;
}

void relative_resolve_list(const struct check *check, struct layers *layers,
                           struct mask_request *asked)
{
    const struct layers *base = find_base(check->plan);
    struct mask numbers = asked->devices;
    bool is_auto = check->plan->settings.masks == MASKS_AUTO;

    if (base && !is_auto)
        layers->base = base->devices;
    if (!base || !numbers.count || mask_equal(&numbers, &base->devices) ||
        (is_auto && !auto_reads_as_positions(check, &numbers, &(struct mask){0}, &numbers)))
        return;
    if (mask_highest(&numbers) >= base->devices.count) {
        report_too_high(check, asked);
        return;
    }
    asked->devices = mask_from_relative(check->arena, &base->devices, &numbers);
    if (is_auto)
        report_relative(check, asked);
}
