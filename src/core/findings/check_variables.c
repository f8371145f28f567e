/* What is wrong with a vendor's variables, as far as their text alone can tell. */
#include <string.h>

#include "core/findings/advice.h"
#include "core/findings/slip.h"
#include "core/plan/repair.h"
#include "core/record/written.h"
#include "util/text.h"

#define LIST_NUMBERS "list the numbers of the devices that you want, with commas between them"

/* One variable under examination. */
struct examined {
    const char *name;
    struct mask mask;
    /* It was repaired at load, here or in a parent. Whoever sets the repaired value again cannot
     * be told from one who inherits it, so this is named but never refused. */
    bool repaired;
};

static const char *meaning(struct arena *arena, const struct mask *mask)
{
    if (!mask->limits)
        return "no mask";
    if (!mask->count)
        return "no device";
    return text_join(arena, "\"", text_escape(arena, mask_text(arena, mask)), "\"");
}

static const char *assign(struct arena *arena, const char *name, const struct mask *mask)
{
    if (!mask->limits)
        return text_join(arena, "unset ", name, "");
    return text_format(arena, "export %s=%s", name, mask_text(arena, mask));
}

static bool is_overruled(const struct check *check, const char *name)
{
    const struct layers *layers = &check->plan->layers;

    return layers->winner && !text_equal(name, layers->winner->name) &&
           !text_equal(name, layers->vendor->lower_variable);
}

/* If the mask has a fault that no list can cure, that one has a finding of its own. */
static const char *respell(const struct check *check, const char *name, const struct mask *mask)
{
    struct advice advice = {0};

    if (mask->count && !is_overruled(check, name))
        advice = advice_for_variable(check, name, mask);
    return advice.names_devices ? advice.fix : assign(check->arena, name, mask);
}

static void finding_add_repair(const struct check *check, const struct examined *examined,
                               enum finding_code code, const char *fault)
{
    struct arena *arena = check->arena;
    const struct mask *mask = &examined->mask;
    const char *fact =
        text_join(arena, text_assignment(arena, examined->name, mask->typed), " ", fault);
    const char *fix = respell(check, examined->name, mask);

    if (examined->repaired)
        findings_add(arena, check->findings, code,
                     text_join(arena, fact, ". The shim reads it as ", meaning(arena, mask)), fix);
    else
        finding_add_fault(check, code, fact,
                          text_join(arena, "The shim gives the runtime ", meaning(arena, mask),
                                    ". The program still sees the text as typed, and a framework "
                                    "such as PyTorch may count its devices from that"),
                          fix);
}

static const char *fix_invalid(const struct check *check, const char *name, const struct mask *mask)
{
    const struct mask_plan *plan = check->plan;
    struct mask meant;

    if (!slip_correct(check->arena, mask->typed, plan->inputs.vendor, &meant))
        return LIST_NUMBERS;
    if (!plan->layers.winner || !is_overruled(check, name))
        return meant.count ? advice_for_variable(check, name, &meant).fix
                           : assign(check->arena, name, &meant);
    if (mask_compare(&plan->layers.upper, &meant) == MASK_INSIDE ||
        vendor_has_rival_for(plan->inputs.vendor, name, plan->inputs.machine))
        return assign(check->arena, name, &meant);
    return text_format(check->arena, "unset %s  # %s overrules it", name,
                       plan->layers.winner->name);
}

static void finding_invalid(const struct check *check, const struct examined *examined)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    struct arena *arena = check->arena;
    const struct mask *mask = &examined->mask;
    const char *typed = text_assignment(arena, examined->name, mask->typed);
    const char *fault;
    struct mask meant;

    if (mask->flaws & MASK_TOO_LONG) {
        finding_add_refusal(check, FINDING_MASK_INVALID,
                            text_format(arena, "%s is over the limit of %d KiB or %d entries",
                                        typed, MASK_TEXT_LIMIT / 1024, MASK_ENTRY_LIMIT),
                            LIST_NUMBERS);
        return;
    }

    bool is_plain = slip_correct(arena, mask->typed, vendor, &meant);
    const char *fix = fix_invalid(check, examined->name, mask);

    if (slip_is_unexpanded(mask->typed)) {
        fault = "holds a variable that was never expanded";
        fix = "write the value itself there. Single quotes and most env files expand nothing";
    } else if (!*mask->bad_entry) {
        fault = "has an empty entry";
    } else if (is_plain && meant.has_names && !mask->has_names && vendor->uuid_prefix &&
               !strstr(mask->typed, vendor->uuid_prefix)) {
        fault =
            text_format(arena, "has a UUID that does not begin with \"%s\"", vendor->uuid_prefix);
    } else {
        fault = text_format(arena, "has \"%s\", which is not a device number",
                            text_escape(arena, mask->bad_entry));
    }

    const char *remedy =
        text_join(arena, "The shim does not guess, so the mask means ", meaning(arena, mask), "");
    finding_add_fault(check, FINDING_MASK_INVALID, text_join(arena, typed, " ", fault),
                      is_overruled(check, examined->name) ? NULL : remedy, fix);
}

static void check_text(const struct check *check, const struct examined *examined)
{
    const struct mask *mask = &examined->mask;

    if (mask->flaws && !mask_is_repairable(mask)) {
        finding_invalid(check, examined);
        return;
    }
    if (mask->flaws & MASK_MISSPELT)
        finding_add_repair(check, examined, FINDING_MASK_SPELLING,
                           "is not a plain list, so a runtime may misread it");
    if (mask->flaws & MASK_REPEATS)
        finding_add_repair(check, examined, FINDING_MASK_DUPLICATE,
                           "names a device twice, so a runtime may show too few");
}

static struct examined examine(const struct check *check, const char *name, const struct mask *mask)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    struct examined examined = {.name = name, .mask = *mask};
    const char *typed;

    if (!mask->flaws && repair_recall(check->arena, inputs->environment, name, &typed)) {
        examined.mask = mask_parse(check->arena, typed, inputs->vendor);
        examined.repaired = true;
    }
    /* An `all` that gave way to the allocation is check_bounds()'s to report. */
    if (examined.mask.limits || !mask->limits)
        check_text(check, &examined);
    return examined;
}

/* The fix that gives @p name the upper mask, with whatever a slip has cut off its end. */
static const char *respell_upper(const struct check *check, const char *name)
{
    const struct layers *layers = &check->plan->layers;
    const struct mask *winning = &layers->aliases[layers->winner - layers->vendor->variables];
    struct mask meant = layers->upper;

    if (winning->flaws & MASK_CUT_SHORT &&
        !slip_correct(check->arena, winning->typed, layers->vendor, &meant))
        return LIST_NUMBERS;
    if (layers->vendor->mask_must_ascend && !check->plan->hides_mask)
        meant = mask_sorted(check->arena, &meant);
    return respell(check, name, &meant);
}

/* A UUID means the same device in both layers. */
static void check_double(const struct check *check, const struct examined *examined)
{
    const struct mask_plan *plan = check->plan;
    const struct mask *lower = &plan->layers.lower;
    const char *name = plan->inputs.vendor->lower_variable;
    struct arena *arena = check->arena;

    if (lower->has_names || !layers_doubled(lower, &examined->mask))
        return;

    finding_add_fault(
        check, FINDING_DOUBLE_MASK,
        text_format(arena,
                    "%s repeats numbers from %s. The runtime applies one after the other, and "
                    "counts from 0 again in between",
                    text_assignment(arena, examined->name, examined->mask.typed),
                    text_assignment(arena, name, lower->typed)),
        text_join(arena, "The shim reads it as ", meaning(arena, &plan->layers.upper), ""),
        lower->flaws & MASK_CUT_SHORT ? fix_invalid(check, name, lower)
                                      : respell_upper(check, examined->name));
}

static void check_alias(const struct check *check, const struct examined *examined)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const char *right = vendor_variable(inputs->vendor);
    struct arena *arena = check->arena;

    if (written_holds(arena, inputs->environment, examined->name))
        return;
    finding_add_fault(check, FINDING_ALIAS_OBEYED,
                      text_format(arena, "the %s runtime reads %s, not the launcher's %s",
                                  inputs->vendor->name, right,
                                  text_assignment(arena, examined->name, examined->mask.typed)),
                      "The shim gives that mask to the runtime", respell_upper(check, right));
}

/* Whether an overruled alias was not meant for this runtime, or means what the winner does. */
static bool is_no_rival(const struct check *check, const char *name, const struct mask *hiding)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct layers *layers = &check->plan->layers;
    /* DeepSpeed counts the winner's devices, and numbers them from 0 in the other alias. */
    struct mask counted = mask_first(check->arena, layers->upper.count);
    /* People hide another vendor's card so. A program that does it wants to stay on the CPU. */
    bool hides_others =
        !hiding->count && text_equal(hiding->typed, environment_get(inputs->started_with, name));

    return hides_others || mask_equal(hiding, &counted) || layers_doubled(&layers->lower, hiding) ||
           written_holds(check->arena, inputs->environment, name) ||
           vendor_has_rival_for(inputs->vendor, name, inputs->machine);
}

static bool is_new(const struct plan_inputs *inputs, const char *name)
{
    return inputs->started_with && !text_equal(environment_get(inputs->started_with, name),
                                               environment_get(inputs->environment, name));
}

/* The mask that was set last, or else the narrower one, is the one that was meant. */
static const char *fix_conflict(const struct check *check, const struct variable *loser,
                                const struct mask *hiding)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct layers *layers = &check->plan->layers;
    const char *winner = layers->winner->name;
    struct arena *arena = check->arena;
    bool loser_is_new = is_new(inputs, loser->name);
    bool winner_is_new = is_new(inputs, winner);
    bool loser_is_meant = loser_is_new != winner_is_new
                              ? loser_is_new
                              : mask_compare(hiding, &layers->upper) == MASK_INSIDE;

    if (!loser_is_meant || hiding->flaws & MASK_CUT_SHORT)
        return text_format(arena, "unset %s  # or %s, if you meant the other one", loser->name,
                           winner);

    /* Unsetting the winner is enough if the loser then decides, and is a sound mask. */
    struct advice advice = advice_for_variable(check, winner, hiding);
    if (loser->kind == VARIABLE_READ && text_equal(advice.fix, assign(arena, winner, hiding)))
        return text_join(arena, "unset ", winner, "");
    return advice.fix;
}

static void check_conflict(const struct check *check, const struct variable *loser,
                           struct deferred_findings *deferred)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    const struct mask *hiding = &layers->aliases[loser - vendor->variables];
    const struct mask *winning = &layers->aliases[layers->winner - vendor->variables];
    struct arena *arena = check->arena;
    /* Only the devices that exist count: those that the lower mask leaves, and the machine has. */
    struct mask shown =
        layers->lower.limits ? mask_head(&layers->upper, layers->devices.count) : layers->upper;
    int inside = mask_count_before_doubt(&shown, hiding);
    int device_count = check->plan->inputs.machine->device_count;
    const struct check later = {arena, check->plan, &deferred->findings};

    if (mask_compare(&shown, hiding) != MASK_OUTSIDE || is_no_rival(check, loser->name, hiding))
        return;
    if (inside > 0 && device_count && mask_to_physical(&shown, inside) >= device_count)
        return;
    deferred->count = inside;
    finding_add_fault(inside > 0 ? &later : check, FINDING_ALIAS_CONFLICT,
                      text_format(arena, "%s overrules %s, which has no effect",
                                  text_assignment(arena, layers->winner->name, winning->typed),
                                  text_assignment(arena, loser->name, hiding->typed)),
                      NULL, fix_conflict(check, loser, hiding));
}

static void check_order(const struct check *check)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    struct arena *arena = check->arena;

    if (!layers->winner || mask_ascends(&layers->upper))
        return;
    finding_add_fault(check, FINDING_MASK_ORDER,
                      text_format(arena,
                                  "%s is not in rising order, so the %s runtime gives no device",
                                  layers_describe(arena, vendor, layers), vendor->name),
                      NULL, respell_upper(check, layers->winner->name));
}

void check_variables(const struct check *check, struct deferred_findings *deferred)
{
    const struct mask_plan *plan = check->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    const struct layers *layers = &plan->layers;

    if (vendor->lower_variable)
        examine(check, vendor->lower_variable, &layers->lower);
    FOR_EACH_VARIABLE (variable, vendor) {
        struct examined examined =
            examine(check, variable->name, &layers->aliases[variable - vendor->variables]);

        if (variable == layers->winner)
            check_double(check, &examined);
        else if (layers->winner && variable != layers->veto)
            check_conflict(check, variable, deferred);
        if (variable == layers->winner && variable->kind == VARIABLE_LAUNCHERS)
            check_alias(check, &examined);
    }
    if (vendor->mask_must_ascend && !plan->hides_mask)
        check_order(check);
    if (vendor->tiles)
        check_tile_mode(check);
}
