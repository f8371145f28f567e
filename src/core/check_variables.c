/* What is wrong with a vendor's variables, as far as their text alone can tell. */
#include "core/check.h"
#include "core/repair.h"
#include "core/variables.h"
#include "core/written.h"
#include "util/text.h"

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

/* Reports a fault whose cure is to read the subject as @p cure. */
static void finding_add_repair(const struct check *check, const struct examined *examined,
                               enum finding_code code, const char *fault, const struct mask *cure)
{
    struct arena *arena = check->arena;
    const char *fact =
        text_join(arena, text_assignment(arena, examined->name, examined->mask.typed), " ", fault);
    const char *fix = assign(arena, examined->name, cure);

    if (examined->repaired)
        findings_add(arena, check->findings, code,
                     text_join(arena, fact, ", so it was changed to ", meaning(arena, cure)), fix);
    else
        finding_add_fault(check, code, fact,
                          text_join(arena, "it is read as ", meaning(arena, cure), ""), fix);
}

static void finding_invalid(const struct check *check, const struct examined *examined)
{
    struct arena *arena = check->arena;
    const struct mask *mask = &examined->mask;
    const char *typed = text_assignment(arena, examined->name, mask->typed);
    const char *fix = text_format(arena, "export %s=%s  # indices, separated by commas",
                                  examined->name, mask->count ? mask_text(arena, mask) : "0");

    if (mask->flaws & MASK_TOO_LONG) {
        finding_add_refusal(check, FINDING_MASK_INVALID,
                            text_format(arena, "%s is over the limit of %d KiB or %d entries",
                                        typed, MASK_TEXT_LIMIT / 1024, MASK_ENTRY_LIMIT),
                            fix);
        return;
    }

    const char *third = check->plan->inputs.vendor->tiles ? "tile" : "UUID";
    const char *fact = *mask->bad_entry
                           ? text_format(arena, "%s has \"%s\", which is no index, range or %s",
                                         typed, text_escape(arena, mask->bad_entry), third)
                           : text_join(arena, typed, " has an empty entry", "");
    finding_add_fault(check, FINDING_MASK_INVALID, fact,
                      text_join(arena,
                                check->plan->inputs.vendor->ignores_entry_suffix
                                    ? "it is read as "
                                    : "the list ends there and means ",
                                meaning(arena, mask), ""),
                      fix);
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
                           "is not a plain list, which runtimes misread", mask);
    if (mask->flaws & MASK_REPEATS)
        finding_add_repair(check, examined, FINDING_MASK_DUPLICATE,
                           "names a device twice, which runtimes misread", mask);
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

/* A UUID means the same device in both layers. */
static void check_double(const struct check *check, const struct examined *examined)
{
    const struct mask_plan *plan = check->plan;
    const struct mask *lower = &plan->layers.lower;
    const char *name = plan->inputs.vendor->lower_variable;
    struct arena *arena = check->arena;

    if (lower->has_names || !layers_doubled(lower, &examined->mask))
        return;

    /* The real variable keeps the physical numbers, whatever else was repaired in it. */
    const struct examined doubled = {.name = examined->name, .mask = examined->mask};
    finding_add_repair(
        check, &doubled, FINDING_DOUBLE_MASK,
        text_join(arena, mask_equal(lower, &examined->mask) ? "repeats " : "repeats numbers of ",
                  text_assignment(arena, name, lower->typed),
                  " but counts only the devices that it leaves"),
        &plan->layers.upper);
}

static void check_alias(const struct check *check, const struct examined *examined)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const char *right = vendor_variable(inputs->vendor);
    struct arena *arena = check->arena;

    if (written_holds(arena, inputs->environment, examined->name))
        return;
    finding_add_fault(
        check, FINDING_ALIAS_OBEYED,
        text_format(arena, "the %s runtime reads %s, not the launcher's %s", inputs->vendor->name,
                    right, text_assignment(arena, examined->name, examined->mask.typed)),
        "visshim gives it that mask", assign(arena, right, &check->plan->layers.upper));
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

static void check_conflict(const struct check *check, const struct variable *loser,
                           struct doubt *doubt)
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
    const struct check later = {arena, check->plan, &doubt->findings};

    if (mask_compare(&shown, hiding) != MASK_OUTSIDE || is_no_rival(check, loser->name, hiding))
        return;
    if (inside > 0 && device_count && mask_to_physical(&shown, inside) >= device_count)
        return;
    doubt->count = inside;
    finding_add_fault(inside > 0 ? &later : check, FINDING_ALIAS_CONFLICT,
                      text_format(arena, "%s outranks %s and shows a device which that hides",
                                  text_assignment(arena, layers->winner->name, winning->typed),
                                  text_assignment(arena, loser->name, hiding->typed)),
                      NULL,
                      text_join(arena, variables_export_upper(arena, layers, &layers->upper),
                                "  # or unset the one that you did not mean", ""));
}

static void check_order(const struct check *check)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    struct arena *arena = check->arena;
    struct mask sorted = mask_sorted(arena, &layers->upper);

    if (mask_ascends(&layers->upper))
        return;
    finding_add_fault(check, FINDING_MASK_ORDER,
                      text_format(arena,
                                  "%s does not ascend, for which the %s runtime gives no device",
                                  layers_describe(arena, vendor, layers), vendor->name),
                      NULL, variables_export_upper(arena, layers, &sorted));
}

void check_variables(const struct check *check, struct doubt *doubt)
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
            check_conflict(check, variable, doubt);
        if (variable == layers->winner && variable->kind == VARIABLE_LAUNCHERS)
            check_alias(check, &examined);
    }
    if (vendor->mask_must_ascend && !plan->hides_mask)
        check_order(check);
    if (vendor->tiles)
        check_tile_mode(check);
}
