/*
 * Works out which devices the user meant, from all of a vendor's variables together. Every finding
 * about a mask carries the same edits, so that pasting one fix does not lead to the next finding.
 */
#include "core/findings/check.h"

#define ASK_DOCTOR "visshim doctor  # shows which devices exist"

enum {
    /* meant_fix_for_counts() tries this many counts, and assumes the same fix for higher ones. */
    COUNTS_TRIED = 64,
};

/* The masks as they should have been. Each step below improves them. */
struct meant {
    const struct check *check;
    char *const *environment; /* With typos corrected, and conflicts between aliases settled. */
    struct layers layers;     /* Of that environment. */
    struct mask lower;
    struct mask upper;
    const char *caveat;
    const char *advice; /* Set by a step that cannot tell which devices were meant. */
};

int advice_device_count(const struct plan_inputs *inputs)
{
    if (inputs->unmasked_count)
        return *inputs->unmasked_count;
    return inputs->machine->device_count ? inputs->machine->device_count : -1;
}

bool meant_alias_conflicts(const struct check *check, const struct layers *layers,
                           const struct variable *alias)
{
    const struct mask *mask = layers_alias(layers, alias);
    struct mask shown = layers_shown(layers);

    if (alias == layers->winner || alias == layers->empty_alias ||
        mask_compare(&shown, mask) != MASK_OUTSIDE)
        return false;
    /*
     * A `-1` that the process started with only hides another vendor's card, and is no conflict. A
     * `-1` that the program has set asks for the CPU.
     */
    if (!mask->count &&
        text_equal(mask->typed, environment_get(check->plan->inputs.started_with, alias->name)))
        return false;

    /* DeepSpeed's CUDA="0,1" beside HIP="4,6" is no conflict: it numbers those devices from 0. */
    struct mask counted = mask_first(check->arena, layers->upper.count);
    return !mask_equal(mask, &counted) && !layers_are_doubled(&layers->lower, mask) &&
           !written_by_visshim(check->arena, check->environment, alias->name) &&
           !vendor_has_rival_for(check->vendor, alias->name, check->machine);
}

/* Sets one variable, as the user would in a shell, and reads the layers again. */
static void assign(struct meant *meant, const char *name, const char *value)
{
    struct arena *arena = meant->check->arena;
    char *const *edited = environment_with(arena, meant->environment, name, value);

    meant->environment = environment_edit(arena, edited, written_update(arena, edited));
    meant->layers = layers_read(arena, meant->check->vendor, meant->environment);
}

static void correct_typos(struct meant *meant)
{
    const struct vendor *vendor = meant->check->vendor;
    struct arena *arena = meant->check->arena;

    FOR_EACH_MASK_NAME (name, vendor) {
        struct mask mask = mask_parse(arena, environment_get(meant->environment, name), vendor);
        struct mask corrected = typo_correct(arena, &mask, vendor);

        assign(meant, name, corrected.typed);
    }
}

static bool was_set_by_program(const struct plan_inputs *inputs, const char *name)
{
    return inputs->started_with && !text_equal(environment_get(inputs->started_with, name),
                                               environment_get(inputs->environment, name));
}

/* Of two conflicting aliases, keep the one that the program set, or else the narrower one. */
static void settle_conflict(struct meant *meant, const struct variable *loser)
{
    const struct plan_inputs *inputs = &meant->check->plan->inputs;
    const char *winner = meant->layers.winner->name;
    const struct mask *mask = layers_alias(&meant->layers, loser);
    bool is_later = was_set_by_program(inputs, loser->name);
    bool is_meant = is_later != was_set_by_program(inputs, winner)
                        ? is_later
                        : mask_compare(mask, &meant->layers.upper) == MASK_INSIDE;

    if (is_meant && mask_is_readable(mask)) {
        assign(meant, winner, loser->kind == VARIABLE_READ ? NULL : mask->typed);
        return;
    }
    meant->caveat = text_format(meant->check->arena, "or put its devices in %s", winner);
    assign(meant, loser->name, NULL);
}

/* Changes the masks so that they leave the physical @p devices. */
static void show_devices(struct meant *meant, const struct mask *devices)
{
    *(meant->lower.limits ? &meant->lower : &meant->upper) = *devices;
    if (meant->lower.limits && meant->upper.limits)
        meant->upper = mask_first(meant->check->arena, devices->count);
}

static const char *choose_from(struct arena *arena, const char *source, int count)
{
    if (count == 1)
        return text_format(arena, "use device 0, the only one that %s", source);
    return text_format(arena, "choose from devices 0 to %d, which %s", count - 1, source);
}

/* With ROCR="4,5", HIP="5" is past the end. Such an entry is nearly always a physical number. */
static void fit_lower(struct meant *meant)
{
    struct arena *arena = meant->check->arena;
    int shown = meant->layers.devices.count;

    if (shown >= meant->upper.count || shown >= meant->lower.count)
        return;
    if (!meant->upper.has_names && mask_compare(&meant->upper, &meant->lower) == MASK_INSIDE)
        meant->upper = mask_to_relative(arena, &meant->lower, &meant->upper);
    else
        meant->advice = choose_from(
            arena, text_join(arena, meant->check->vendor->lower_variable, " leaves", ""),
            meant->lower.count);
}

/* Leaves out, or renumbers, the entries that a machine of @p count devices does not have. */
static void fit_count(struct meant *meant, int count)
{
    struct arena *arena = meant->check->arena;
    struct mask *outer = meant->lower.limits ? &meant->lower : &meant->upper;

    if (count < 1 || count > MASK_ENTRY_LIMIT || mask_highest(outer) < count || outer->has_names ||
        mask_has_tiles(outer))
        return;

    struct mask all = mask_first(arena, count);
    struct mask wanted = mask_compose(arena, &meant->lower, &meant->upper);
    struct mask existing = mask_intersect(arena, &wanted, &all);
    bool takes_all = wanted.count >= count && existing.count < count;

    if (outer->count == count) {
        /* These are the host's numbers. A container numbers its devices from 0, in that order. */
        struct mask sorted = mask_sorted(arena, outer);

        *outer = mask_to_relative(arena, &sorted, outer);
    } else if (takes_all || existing.count || !wanted.count) {
        show_devices(meant, takes_all ? &all : &existing);
    } else {
        meant->advice = choose_from(arena, "this machine has", count);
    }
    if (outer->count == count && existing.count < wanted.count && existing.count < count)
        meant->caveat = "only where all the devices here are yours";
}

const char *meant_within_bounds(const struct check *check, const struct mask *wanted,
                                struct mask *meant)
{
    const struct mask_plan *plan = check->plan;
    struct arena *arena = check->arena;
    const struct mask *given = &plan->bounds.given.devices;
    struct mask common = mask_intersect(arena, wanted, given);
    bool is_nested = plan->bounds.kind == BOUNDS_ALLOCATED && plan->settings.masks == MASKS_AUTO &&
                     wanted->limits;

    /* Those who overwrite a mask usually count from 0 within the devices that they were given. */
    *meant = mask_compose(arena, is_nested ? &plan->bounds.inner.devices : given, wanted);
    if (plan->relative_devices.count && plan->relative_devices.count == wanted->count)
        *meant = plan->relative_devices;
    else if (common.count && common.count == given->count)
        *meant = common;
    else if (wanted->has_names || meant->count != wanted->count)
        *meant = *given;
    if (!given->count)
        return "this job was given no device, so ask for one where it is started";
    if (!wanted->limits || wanted->count >= meant->count)
        return NULL;
    return text_join(
        arena, "choose from the devices that you were given: ", mask_describe(arena, given), "");
}

static void fit_bounds(struct meant *meant)
{
    const struct mask_plan *plan = meant->check->plan;
    const struct mask *given = &plan->bounds.given.devices;
    struct arena *arena = meant->check->arena;
    struct mask wanted = mask_compose(arena, &meant->lower, &meant->upper);
    enum mask_relation relation =
        bounds_compare(arena, &plan->bounds, &wanted, meant->check->machine);
    struct mask inside;

    /* The faulty mask itself may be what the process inherited. It does not limit its own fix. */
    if (relation == MASK_INSIDE ||
        (plan->bounds.kind == BOUNDS_INHERITED &&
         (relation == MASK_INCOMPARABLE || mask_equal(given, &plan->layers.devices))))
        return;
    meant->advice = meant_within_bounds(meant->check, &wanted, &inside);
    show_devices(meant, &inside);
}

static void fit_runtime(struct meant *meant)
{
    const struct vendor *vendor = meant->check->vendor;
    struct arena *arena = meant->check->arena;

    if (vendor->grammar.ignores_order ||
        (vendor->grammar.mask_must_ascend && !meant->check->plan->hides_mask))
        meant->upper = mask_sorted(arena, &meant->upper);
    /* Every release reads a UUID in the lower mask, and only newer ones do in an alias. */
    if (meant->upper.has_names && vendor->lower_variable && !meant->lower.limits) {
        meant->lower = meant->upper;
        meant->upper = mask_first(arena, meant->lower.count);
    }
}

static struct meant find_meant(const struct check *check, char *const *environment, int count)
{
    const struct vendor *vendor = check->vendor;
    struct meant meant = {.check = check, .environment = environment};
    const struct layers *layers = &meant.layers;
    /* A relative mask has no physical numbers. relative.c reports a position that is too high. */
    bool is_physical = !check->layers->base.limits;

    correct_typos(&meant);
    FOR_EACH_VARIABLE (alias, vendor)
        if (layers->winner && meant_alias_conflicts(check, layers, alias))
            settle_conflict(&meant, alias);
    meant.lower = layers->lower;
    meant.upper = layers->upper;
    if (!layers_are_readable(layers))
        meant.advice = text_format(
            check->arena, "put only device numbers in %s, with commas between them",
            mask_is_readable(&layers->lower) ? layers_variable(layers) : vendor->lower_variable);
    if (!meant.advice)
        fit_lower(&meant);
    if (!meant.advice && is_physical) {
        fit_count(&meant, count);
        /* "Choose from devices 0 to 3" is wrong advice for a job that was given only device 3. */
        if (!meant.advice || check->plan->bounds.kind != BOUNDS_INHERITED)
            fit_bounds(&meant);
    }
    fit_runtime(&meant);
    return meant;
}

/* Writes the two masks to the variables. An alias that would conflict gets the upper mask too. */
static void assign_masks(struct meant *meant)
{
    const struct vendor *vendor = meant->check->vendor;
    struct arena *arena = meant->check->arena;
    const struct layers before = meant->layers;
    struct layers after = before;
    const char *upper = mask_text(arena, &meant->upper);

    after.lower = meant->lower;
    after.upper = meant->upper;
    after.devices = mask_compose(arena, &after.lower, &after.upper);
    if (vendor->lower_variable)
        assign(meant, vendor->lower_variable, mask_text(arena, &meant->lower));
    if (!before.winner || before.winner->kind == VARIABLE_LAUNCHERS)
        assign(meant, vendor_variable(vendor), upper);
    FOR_EACH_VARIABLE (alias, vendor) {
        const struct mask *mask = layers_alias(&before, alias);
        bool is_copy = mask->limits && mask_equal(mask, layers_alias(&before, before.winner)) &&
                       !vendor_has_rival_for(vendor, alias->name, meant->check->machine);

        if (alias == before.winner || is_copy || meant_alias_conflicts(meant->check, &after, alias))
            assign(meant, alias->name, upper);
    }
}

/* The edits from the variables as they were typed to those that were meant. */
static struct fix as_fix(struct meant meant)
{
    const struct vendor *vendor = meant.check->vendor;
    struct arena *arena = meant.check->arena;
    char *const *environment = meant.check->environment;
    struct fix fix = {.caveat = meant.caveat};

    if (meant.advice)
        return fix_advice(meant.advice);
    /* written_update() removes a mask that visshim wrote, so the user need not unset it. */
    if (settings_may_act(&meant.check->plan->settings))
        environment = environment_edit(arena, environment, written_update(arena, environment));
    assign_masks(&meant);
    FOR_EACH_MASK_NAME (name, vendor) {
        struct mask typed = mask_parse(arena, written_typed(arena, environment, name), vendor);
        struct mask right = mask_parse(arena, environment_get(meant.environment, name), vendor);

        if (mask_is_readable(&right) &&
            (typed.flaws || typed.was_sorted || !mask_equal(&typed, &right)))
            edits_set(arena, &fix.edits, name, mask_text(arena, &right));
    }
    return fix.edits ? fix : fix_advice(ASK_DOCTOR);
}

struct fix meant_fix(const struct check *check)
{
    const struct plan_inputs *inputs = &check->plan->inputs;

    return as_fix(find_meant(check, check->environment, advice_device_count(inputs)));
}

struct fix meant_fix_for_counts(const struct check *check, int least, int most)
{
    char *const *environment = check->environment;
    struct meant meant = find_meant(check, environment, least);

    for (int count = least + 1; count <= most && count < least + COUNTS_TRIED; count++) {
        struct meant other = find_meant(check, environment, count);

        if (meant.advice || other.advice || !mask_equal(&meant.lower, &other.lower) ||
            !mask_equal(&meant.upper, &other.upper))
            return fix_advice(ASK_DOCTOR);
    }
    return as_fix(meant);
}

struct fix meant_fix_for_list(const struct check *check, const char *typed, int count)
{
    const char *name = vendor_variable(check->vendor);

    return as_fix(
        find_meant(check, environment_with(check->arena, check->environment, name, typed), count));
}
