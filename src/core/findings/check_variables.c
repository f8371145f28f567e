/* What is wrong with a vendor's variables, as far as their text alone can tell. */
#include <string.h>

#include "core/findings/check.h"
#include "core/record/written.h"
#include "util/text.h"

/* `"4,6"`, to follow "reads it as". */
static const char *meaning(struct arena *arena, const struct mask *mask)
{
    if (!mask->count)
        return mask->limits ? "no device" : "every device";
    return text_join(arena, "\"", text_escape(arena, mask_text(arena, mask)), "\"");
}

static void report_repairable(const struct check *check, const char *name, const struct mask *mask,
                              bool was_repaired, enum finding_code code)
{
    struct arena *arena = check->arena;
    const char *fact = text_join(arena, text_assignment(arena, name, mask->typed), " ",
                                 code == FINDING_MASK_DUPLICATE
                                     ? "names a device twice, so the runtime may show too few"
                                     : "is not a plain list, so the runtime may misread it");
    const char *list = meaning(arena, mask);
    struct finding finding = {
        .code = code, .variable = name, .message = fact, .remedy = meant_fix(check)};

    /* The repair may be a parent's, so it holds whatever the mode of this process. */
    if (was_repaired) {
        finding_set_action(arena, &finding, text_join(arena, "visshim reads it as ", list, ""));
        findings_append(arena, check->findings, &finding);
        return;
    }

    const char *action = text_join(arena, "visshim gives the runtime ", list,
                                   ". The program still sees the text as typed, and PyTorch may "
                                   "count its devices from that");
    check_report(check, (struct mistake){code, name, fact, action, .fix = finding.remedy});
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
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct variable *winner = check->plan->layers.winner;
    struct arena *arena = check->arena;
    struct mistake mistake = {
        .code = FINDING_MASK_INVALID,
        .variable = name,
        .fact = text_join(arena, text_assignment(arena, name, mask->typed), " ",
                          why_invalid(arena, mask, vendor)),
        .refuses = mask->flaws & MASK_TOO_LONG,
        .fix = meant_fix(check),
    };

    if (!winner || text_equal(name, winner->name) || text_equal(name, vendor->lower_variable))
        mistake.action = text_join(arena, "visshim does not guess, so the runtime gets ",
                                   meaning(arena, mask), "");
    if (typo_is_unexpanded(mask->typed))
        mistake.fix = fix_advice("write the value itself there. Single quotes and most env files "
                                 "expand nothing");
    else if (mistake.fix.edits && !edits_find(mistake.fix.edits, name))
        mistake.fix = fix_advice("put only device numbers in it, with commas between them");
    check_report(check, mistake);
}

/* Returns the mask in @p name as it was typed. @p mask is what the variable holds now. */
static struct mask check_text(const struct check *check, const char *name, const struct mask *mask)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const char *text;
    bool was_repaired =
        !mask->flaws && written_typed(check->arena, inputs->environment, name, &text);
    struct mask typed = was_repaired ? mask_parse(check->arena, text, inputs->vendor) : *mask;

    /* If the allocation has taken the place of `all`, check_bounds() says so. */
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
    const struct layers *layers = &check->plan->layers;
    const char *lower = layers->vendor->lower_variable;
    struct arena *arena = check->arena;

    /* A UUID means the same device in both layers. */
    if (layers->lower.has_names || !layers_doubled(&layers->lower, typed))
        return;
    check_report(
        check,
        (struct mistake){
            .code = FINDING_DOUBLE_MASK,
            .variable = layers->winner->name,
            .fact = text_format(arena,
                                "%s repeats numbers from %s. The runtime applies %s first "
                                "and numbers those devices from 0, so some are lost or moved",
                                text_assignment(arena, layers->winner->name, typed->typed),
                                text_assignment(arena, lower, layers->lower.typed), lower),
            .action = text_format(arena, "visshim reads %s as %s", layers->winner->name,
                                  meaning(arena, &layers->upper)),
            .fix = meant_fix(check),
        });
}

static void check_launchers_alias(const struct check *check, const struct mask *typed)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct variable *alias = check->plan->layers.winner;
    struct arena *arena = check->arena;

    if (alias->kind != VARIABLE_LAUNCHERS || written_holds(arena, inputs->environment, alias->name))
        return;
    check_report(check, (struct mistake){
                            .code = FINDING_ALIAS_OBEYED,
                            .variable = alias->name,
                            .fact = text_format(arena, "the %s runtime ignores %s. It reads %s",
                                                inputs->vendor->name,
                                                text_assignment(arena, alias->name, typed->typed),
                                                vendor_variable(inputs->vendor)),
                            .action = "visshim gives those devices to the runtime",
                            .fix = meant_fix(check),
                        });
}

static void check_conflict(const struct check *check, const struct variable *loser,
                           struct deferred_findings *deferred)
{
    const struct layers *layers = &check->plan->layers;
    struct arena *arena = check->arena;

    if (!meant_alias_conflicts(check, layers, loser))
        return;

    /* "0,1,9" over "0,1" is no conflict on a machine that has no device 9. */
    struct mask shown = layers_shown(layers);
    int inside = mask_count_before_doubt(&shown, layers_alias(layers, loser));
    int device_count = check->plan->inputs.machine->device_count;
    const struct check later = {arena, check->plan, &deferred->findings};

    if (inside > 0 && device_count && mask_to_physical(&shown, inside) >= device_count)
        return;
    deferred->count = inside;
    check_report(
        inside > 0 ? &later : check,
        (struct mistake){
            .code = FINDING_ALIAS_CONFLICT,
            .variable = loser->name,
            .fact = text_format(arena, "%s has no effect, because the runtime reads %s first",
                                layers_describe_alias(arena, layers, loser),
                                layers_describe_alias(arena, layers, layers->winner)),
            .fix = meant_fix(check),
        });
}

void check_variables(const struct check *check, struct deferred_findings *deferred)
{
    const struct layers *layers = &check->plan->layers;
    const struct vendor *vendor = layers->vendor;

    if (vendor->lower_variable)
        check_text(check, vendor->lower_variable, &layers->lower);
    FOR_EACH_VARIABLE (alias, vendor) {
        struct mask typed = check_text(check, alias->name, layers_alias(layers, alias));

        if (alias == layers->winner) {
            check_double(check, &typed);
            check_launchers_alias(check, &typed);
        } else if (layers->winner) {
            check_conflict(check, alias, deferred);
        }
    }
    check_grammar(check);
}
