/* What is wrong with a vendor's variables, as far as their text alone can tell. */
#include "core/check.h"
#include "core/repair.h"
#include "util/text.h"

/* One variable under examination. */
struct subject {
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
static void diagnose_repair(const struct diagnosis *diagnosis, const struct subject *subject,
                            enum finding_code code, const char *fault, const struct mask *cure)
{
    struct arena *arena = diagnosis->arena;
    const char *fact =
        text_join(arena, text_assignment(arena, subject->name, subject->mask.typed), " ", fault);
    const char *fix = assign(arena, subject->name, cure);

    if (subject->repaired)
        findings_add(arena, diagnosis->findings, code,
                     text_join(arena, fact, ", so it was changed to ", meaning(arena, cure)), fix);
    else
        diagnose(diagnosis, code, fact,
                 text_join(arena, "it is read as ", meaning(arena, cure), ""), fix);
}

static void diagnose_invalid(const struct diagnosis *diagnosis, const struct subject *subject)
{
    struct arena *arena = diagnosis->arena;
    const struct mask *mask = &subject->mask;
    const char *typed = text_assignment(arena, subject->name, mask->typed);
    const char *fix = text_format(arena, "export %s=%s  # indices, separated by commas",
                                  subject->name, mask->count ? mask_text(arena, mask) : "0");

    if (mask->flaws & MASK_TOO_LONG) {
        diagnose_refusal(diagnosis, FINDING_MASK_INVALID,
                         text_format(arena, "%s is over the limit of %d KiB or %d entries", typed,
                                     MASK_TEXT_LIMIT / 1024, MASK_ENTRY_LIMIT),
                         fix);
        return;
    }

    const char *fact = *mask->bad_entry
                           ? text_format(arena, "%s has \"%s\", which is no index, range or UUID",
                                         typed, text_escape(arena, mask->bad_entry))
                           : text_join(arena, typed, " has an empty entry", "");
    diagnose(diagnosis, FINDING_MASK_INVALID, fact,
             text_join(arena, "the list ends there and means ", meaning(arena, mask), ""), fix);
}

static void diagnose_text(const struct diagnosis *diagnosis, const struct subject *subject)
{
    const struct mask *mask = &subject->mask;

    if (mask->flaws && !mask_is_repairable(mask)) {
        diagnose_invalid(diagnosis, subject);
        return;
    }
    if (mask->flaws & MASK_MISSPELT)
        diagnose_repair(diagnosis, subject, FINDING_MASK_SPELLING,
                        "is not a plain list, which runtimes misread", mask);
    if (mask->flaws & MASK_REPEATS)
        diagnose_repair(diagnosis, subject, FINDING_MASK_DUPLICATE,
                        "names a device twice, which runtimes misread", mask);
}

static struct subject examine(const struct diagnosis *diagnosis, const char *name,
                              const struct mask *mask)
{
    const struct situation *situation = &diagnosis->settlement->situation;
    struct subject subject = {.name = name, .mask = *mask};
    const char *typed;

    if (!mask->flaws && repair_recall(diagnosis->arena, situation->environment, name, &typed)) {
        subject.mask = mask_parse(diagnosis->arena, typed, situation->vendor->group_prefix);
        subject.repaired = true;
    }
    /* An `all` that gave way to the allocation is diagnose_bounds()'s to report. */
    if (subject.mask.limits || !mask->limits)
        diagnose_text(diagnosis, &subject);
    return subject;
}

static void diagnose_double(const struct diagnosis *diagnosis, const struct subject *subject)
{
    const struct settlement *settlement = diagnosis->settlement;
    const struct mask *lower = &settlement->layers.lower;
    struct arena *arena = diagnosis->arena;

    if (!layers_doubled(lower, &subject->mask))
        return;

    struct mask all = mask_first(arena, lower->count);
    const char *name = settlement->situation.vendor->lower_variable;
    diagnose_repair(diagnosis, subject, FINDING_DOUBLE_MASK,
                    text_join(arena, "repeats ", text_assignment(arena, name, lower->typed),
                              " but counts only the devices that it leaves"),
                    &all);
}

static void diagnose_conflict(const struct diagnosis *diagnosis, const struct variable *loser)
{
    const struct vendor *vendor = diagnosis->settlement->situation.vendor;
    const struct layers *layers = &diagnosis->settlement->layers;
    const struct mask *hiding = &layers->aliases[loser - vendor->variables];
    const struct mask *winning = &layers->aliases[layers->winner - vendor->variables];
    struct arena *arena = diagnosis->arena;

    if (layers_doubled(&layers->lower, hiding) ||
        mask_compare(&layers->upper, hiding) != MASK_OUTSIDE)
        return;
    diagnose(diagnosis, FINDING_ALIAS_CONFLICT,
             text_format(arena, "%s outranks %s and shows a device which that hides",
                         text_assignment(arena, layers->winner->name, winning->typed),
                         text_assignment(arena, loser->name, hiding->typed)),
             NULL,
             text_join(arena, layers_export_upper(arena, vendor, layers, &layers->upper),
                       "  # or unset the one that you did not mean", ""));
}

static void diagnose_order(const struct diagnosis *diagnosis)
{
    const struct vendor *vendor = diagnosis->settlement->situation.vendor;
    const struct layers *layers = &diagnosis->settlement->layers;
    struct arena *arena = diagnosis->arena;
    struct mask sorted = mask_sorted(arena, &layers->upper);

    if (mask_equal(&sorted, &layers->upper))
        return;
    diagnose(diagnosis, FINDING_MASK_ORDER,
             text_format(arena, "%s does not ascend, for which the %s runtime gives no device",
                         layers_describe(arena, vendor, layers), vendor->name),
             NULL, layers_export_upper(arena, vendor, layers, &sorted));
}

void diagnose_variables(const struct diagnosis *diagnosis)
{
    const struct settlement *settlement = diagnosis->settlement;
    const struct vendor *vendor = settlement->situation.vendor;
    const struct layers *layers = &settlement->layers;

    if (vendor->lower_variable)
        examine(diagnosis, vendor->lower_variable, &layers->lower);
    FOR_EACH_VARIABLE (variable, vendor) {
        struct subject subject =
            examine(diagnosis, variable->name, &layers->aliases[variable - vendor->variables]);

        diagnose_double(diagnosis, &subject);
        if (layers->winner && variable != layers->winner)
            diagnose_conflict(diagnosis, variable);
    }
    if (vendor->mask_must_ascend && !settlement->hides_mask)
        diagnose_order(diagnosis);
}
