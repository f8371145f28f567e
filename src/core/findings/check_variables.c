/* What is wrong with a vendor's variables, as far as their text alone can tell. */
#include <string.h>

#include "core/findings/check.h"

/* The words that follow "reads it as" in a message: `"4,6"`, `no device` or `every device`. */
static const char *describe_meaning(struct arena *arena, const struct mask *mask)
{
    if (!mask->count)
        return mask->limits ? "no device" : "every device";
    return text_join(arena, "\"", mask_describe(arena, mask), "\"");
}

static void report_repairable(const struct check *check, const char *name, const struct mask *mask,
                              bool was_repaired, enum finding_code code)
{
    struct arena *arena = check->arena;
    const char *fact = text_join(arena, text_assignment(arena, name, mask->typed), " ",
                                 code == FINDING_MASK_DUPLICATE
                                     ? "names a device twice, so the runtime may show too few"
                                     : "is not a plain list, so the runtime may misread it");
    struct finding finding = {code, name, fact, .fix = meant_fix(check)};

    /* A parent may have made the repair, so report it as done in every VISSHIM_MODE. */
    if (was_repaired) {
        finding_set_action(
            arena, &finding,
            text_join(arena, "visshim reads it as ", describe_meaning(arena, mask), ""));
        findings_append(arena, check->findings, &finding);
        return;
    }
    check_add_action(check, check_report(check, code, name, finding.fix, "%s", fact),
                     text_join(arena, "visshim gives the runtime ", describe_meaning(arena, mask),
                               ". The program still sees the text as typed, and PyTorch may "
                               "count its devices from that"));
}

static const char *why_invalid(struct arena *arena, const struct mask *mask,
                               const struct vendor *vendor)
{
    if (mask->flaws & MASK_TOO_LONG)
        return text_format(arena, "is over the limit of %d KiB or %d entries",
                           MASK_TEXT_LIMIT / 1024, MASK_ENTRY_LIMIT);
    if (typo_is_unexpanded(mask->typed))
        return "holds a variable that was never expanded";
    if (!*mask->bad_entry)
        return "has an empty entry";
    if (typo_correct(arena, mask, vendor).has_names && !mask->has_names &&
        vendor->grammar.uuid_prefix && !strstr(mask->typed, vendor->grammar.uuid_prefix))
        return text_format(arena, "has a UUID that does not begin with \"%s\"",
                           vendor->grammar.uuid_prefix);
    return text_format(arena, "has \"%s\", which is not a device number",
                       text_escape(arena, mask->bad_entry));
}

static void report_invalid(const struct check *check, const char *name, const struct mask *mask)
{
    const struct variable *winner = check->layers->winner;
    struct arena *arena = check->arena;
    struct fix fix = meant_fix(check);

    if (typo_is_unexpanded(mask->typed))
        fix = fix_advice(
            "write the value itself there. Single quotes and most env files expand nothing");
    else if (fix.edits && !edits_find(fix.edits, name))
        fix = fix_advice("put only device numbers in it, with commas between them");

    struct finding *finding = check_report(check, FINDING_MASK_INVALID, name, fix, "%s %s",
                                           text_assignment(arena, name, mask->typed),
                                           why_invalid(arena, mask, check->vendor));
    if (mask->flaws & MASK_TOO_LONG)
        check_refuse(check, finding);
    else if (!winner || text_equal(name, winner->name) ||
             text_equal(name, check->vendor->lower_variable))
        check_add_action(check, finding,
                         text_join(arena, "visshim does not guess, so the runtime gets ",
                                   describe_meaning(arena, mask), ""));
}

/* Reports flaws in the text of @p name, which now holds @p mask. Returns the mask as typed. */
static struct mask check_text(const struct check *check, const char *name, const struct mask *mask)
{
    const char *text = written_typed(check->arena, check->environment, name);
    bool was_repaired =
        !mask->flaws && !text_equal(text, environment_get(check->environment, name));
    struct mask typed = was_repaired ? mask_parse(check->arena, text, check->vendor) : *mask;

    /* If the allocation has replaced a typed `all`, check_bounds() reports that. */
    if (!typed.limits && mask->limits)
        return typed;
    if (!mask_is_readable(&typed))
        report_invalid(check, name, &typed);
    if (mask_is_readable(&typed) && typed.flaws & MASK_MISSPELT)
        report_repairable(check, name, &typed, was_repaired, FINDING_MASK_SPELLING);
    if (mask_is_readable(&typed) && typed.flaws & MASK_REPEATS)
        report_repairable(check, name, &typed, was_repaired, FINDING_MASK_DUPLICATE);
    return typed;
}

static void check_double(const struct check *check, const struct mask *typed)
{
    const struct layers *layers = check->layers;
    const char *lower = layers->vendor->lower_variable;
    struct arena *arena = check->arena;

    /* A UUID means the same device in both layers. */
    if (layers->lower.has_names || !layers_are_doubled(&layers->lower, typed))
        return;

    const char *name = layers->winner->name;
    struct finding *finding =
        check_report(check, FINDING_DOUBLE_MASK, name, meant_fix(check),
                     "%s repeats numbers from %s. The runtime applies %s first and numbers those "
                     "devices from 0, so some are lost or moved",
                     text_assignment(arena, name, typed->typed),
                     text_assignment(arena, lower, layers->lower.typed), lower);
    check_add_action(check, finding,
                     text_format(arena, "visshim reads %s as %s", name,
                                 describe_meaning(arena, &layers->upper)));
}

static void check_launchers_alias(const struct check *check, const struct mask *typed)
{
    const struct variable *alias = check->layers->winner;

    if (alias->kind != VARIABLE_LAUNCHERS ||
        written_by_visshim(check->arena, check->environment, alias->name))
        return;

    struct finding *finding = check_report(
        check, FINDING_ALIAS_OBEYED, alias->name, meant_fix(check),
        "the %s runtime ignores %s. It reads %s", check->vendor->name,
        text_assignment(check->arena, alias->name, typed->typed), vendor_variable(check->vendor));
    check_add_action(check, finding, "visshim gives those devices to the runtime");
}

static void check_conflict(const struct check *check, const struct variable *loser)
{
    const struct layers *layers = check->layers;
    struct arena *arena = check->arena;

    if (!meant_alias_conflicts(check, layers, loser))
        return;

    /* "0,1,9" over "0,1" is no conflict on a machine that has no device 9. */
    struct mask shown = layers_shown(layers);
    int inside = mask_count_before_missing(&shown, layers_alias(layers, loser));
    int device_count = check->machine->device_count;
    const struct check later = check_later(check);

    if (inside > 0 && device_count && mask_to_physical(&shown, inside) >= device_count)
        return;

    struct finding *finding =
        check_report(inside > 0 ? &later : check, FINDING_ALIAS_CONFLICT, loser->name,
                     meant_fix(check), "%s has no effect, because the runtime reads %s first",
                     layers_describe_alias(arena, layers, loser),
                     layers_describe_alias(arena, layers, layers->winner));
    if (finding)
        finding->above_count = inside;
}

void finding_order_ignored(const struct check *check, const char *subject, const struct mask *mask,
                           const char *advice)
{
    check_report(check, FINDING_ORDER_IGNORED, advice ? NULL : layers_variable(check->layers),
                 advice ? fix_advice(advice) : meant_fix(check),
                 "%s is not in rising order. The %s runtime sorts the list, so its device 0 is "
                 "physical %d",
                 subject, check->vendor->name, mask->entries[0].index);
}

static void check_tiles(const struct check *check, const struct tile_modes *modes)
{
    const char *mode = environment_get(check->environment, modes->variable);

    FOR_EACH (dropping, modes->dropping)
        if (text_equal(mode, *dropping))
            check_report(check, FINDING_TILE_DROPPED, modes->variable,
                         fix_set(check->arena, modes->variable, modes->keeping),
                         "%s names a tile as CARD.TILE. With %s the runtime drops that entry",
                         check_describe_masks(check),
                         text_assignment(check->arena, modes->variable, mode));
}

static const char *likely_order(const char *typed)
{
    if (strcasestr(typed, "PCI") || strcasestr(typed, "BUS_ID"))
        return "PCI_BUS_ID";
    return strcasestr(typed, "FAST") ? "FASTEST_FIRST" : NULL;
}

static void check_device_order(const struct check *check, struct mask_plan *plan)
{
    const char *name = check->vendor->order_variable;
    const char *typed = environment_get(check->environment, name);
    const char *meant = typed ? likely_order(typed) : NULL;
    struct arena *arena = check->arena;

    if (text_equal(typed, meant))
        return;

    struct finding *finding =
        check_report(check, FINDING_ORDER_INVALID, name, fix_set(arena, name, meant),
                     "%s is not PCI_BUS_ID or FASTEST_FIRST, so the %s runtime fails to start",
                     text_assignment(arena, name, typed), check->vendor->name);
    /* The meaning is certain if only the letter case, blanks or quotes are wrong. */
    bool is_certain = text_equal_loosely(typed, meant ? meant : "");

    if (is_certain)
        check_add_action(check, finding,
                         meant ? text_format(arena, "visshim reads it as \"%s\"", meant)
                               : "visshim reads it as not set");
    if (is_certain && settings_may_act(&plan->settings))
        edits_set(arena, &plan->view, name, meant);
    else
        plan->stops_runtime = true;
}

static void report_unknown_vendor(const struct check *check)
{
    const struct settings *settings = &check->plan->settings;
    const char *name = settings->vendor == &unknown_vendor ? settings->vendor_name : NULL;
    struct arena *arena = check->arena;
    const char *nearest = name ? keywords_nearest(arena, registry_names, name) : NULL;
    const char *effect =
        check->vendor == &unknown_vendor
            ? text_join(arena, "it puts the mask in ", vendor_variable(check->vendor),
                        ". The runtime may ignore that")
            : text_join(arena, "it uses ", check->vendor->name,
                        ", whose functions the runtime has");

    check_report(check, FINDING_UNKNOWN_VENDOR, name ? "VISSHIM_VENDOR" : NULL,
                 nearest ? fix_set(arena, "VISSHIM_VENDOR", nearest)
                         : fix_advice("visshim platform --all  # lists the known vendors"),
                 "%s is not a vendor that visshim knows, so %s",
                 name ? text_assignment(arena, "VISSHIM_VENDOR", name) : "this", effect);
}

void check_variables(const struct check *check, struct mask_plan *plan)
{
    const struct layers *layers = check->layers;
    const struct vendor *vendor = check->vendor;

    if (vendor == &unknown_vendor || plan->settings.vendor == &unknown_vendor)
        report_unknown_vendor(check);
    if (vendor->rejects_bad_order)
        check_device_order(check, plan);
    if (vendor->lower_variable)
        check_text(check, vendor->lower_variable, &layers->lower);
    FOR_EACH_VARIABLE (alias, vendor) {
        struct mask typed = check_text(check, alias->name, layers_alias(layers, alias));

        if (alias == layers->winner) {
            check_double(check, &typed);
            check_launchers_alias(check, &typed);
        } else if (layers->winner) {
            check_conflict(check, alias);
        }
    }
    if (vendor->grammar.mask_must_ascend && !plan->hides_mask && !mask_ascends(&layers->upper))
        check_report(check, FINDING_MASK_ORDER, layers_variable(layers), meant_fix(check),
                     "%s is not in rising order, so the %s runtime shows no device",
                     check_describe_masks(check), vendor->name);
    if (vendor->grammar.tiles && mask_has_tiles(&layers->devices))
        check_tiles(check, vendor->grammar.tiles);
}
