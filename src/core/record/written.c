#include "core/record/written.h"

#include <errno.h>
#include <string.h>

#include "core/record/allocation.h"
#include "core/record/word.h"
#include "util/text.h"

#define VERSION "1"

/* Linux refuses to start a program with a variable of 128 KiB. */
enum {
    WORD_LIMIT = 96 * 1024
};

/* The fields of a note's row. */
enum {
    NAME,
    REASON,
    VALUE,
    TYPED,
    VENDOR,
    LOWER,
};

static const char reasons[][20] = {
    [WRITTEN_REPAIRED] = "repaired",
    [WRITTEN_LAUNCHED] = "launched",
    [WRITTEN_RESTORED] = "restored",
    [WRITTEN_RESTORED_IN_RANK] = "restored-in-rank",
};

struct written_note *written_read(struct arena *arena, char *const *environment)
{
    const char *word = environment_get(environment, WRITTEN_VARIABLE);
    const char *rest = word ? text_after(word, VERSION) : NULL;
    struct written_note *notes = NULL;
    struct written_note **end = &notes;

    for (struct word_row row; word_read_row(arena, &rest, &row);) {
        const char **fields = row.fields;
        const struct vendor *vendor = fields[VENDOR] ? vendor_find(fields[VENDOR]) : NULL;
        size_t reason = 0;

        while (reason < LENGTH(reasons) && !text_equal(fields[REASON], reasons[reason]))
            reason++;
        if (reason == LENGTH(reasons) || !vendor_reading(fields[NAME]) ||
            (vendor && !vendor_reads(vendor, fields[NAME])) ||
            !text_equal(fields[VALUE], environment_get(environment, fields[NAME])) ||
            !(*end = arena_alloc(arena, sizeof **end)))
            continue;
        **end = (struct written_note){
            .name = fields[NAME],
            .reason = (enum written_reason)reason,
            .typed = fields[TYPED],
            .vendor = vendor,
            .value = fields[VALUE],
            .lower = fields[LOWER],
        };
        end = &(*end)->next;
    }
    return notes;
}

/* A note that would make the word too long is left out. */
static const char *append_note(struct arena *arena, const char *word,
                               const struct written_note *note)
{
    const char *longer = word_append(arena, word,
                                     (struct word_row){{
                                         [NAME] = note->name,
                                         [REASON] = reasons[note->reason],
                                         [VALUE] = note->value,
                                         [TYPED] = note->typed,
                                         [VENDOR] = note->vendor ? note->vendor->name : NULL,
                                         [LOWER] = note->lower,
                                     }});

    return strlen(longer) <= WORD_LIMIT ? longer : word;
}

/* The new value of VISSHIM_WRITTEN: every current note except the note on @p name. */
static const char *word_without(struct arena *arena, char *const *environment, const char *name)
{
    const char *word = VERSION;

    for (struct written_note *note = written_read(arena, environment); note; note = note->next)
        if (!text_equal(note->name, name))
            word = append_note(arena, word, note);
    return word;
}

void written_add(struct arena *arena, struct edit **edits, char *const *environment,
                 struct written_note note)
{
    char *const *edited = environment_edit(arena, environment, *edits);

    note.value = environment_get(edited, note.name);
    if (note.vendor && note.vendor->lower_variable)
        note.lower = environment_get(edited, note.vendor->lower_variable);
    edits_set(arena, edits, WRITTEN_VARIABLE,
              append_note(arena, word_without(arena, edited, note.name), &note));
}

void written_forget(struct arena *arena, struct edit **edits, char *const *environment,
                    const char *name)
{
    char *const *edited = environment_edit(arena, environment, *edits);
    const char *word = word_without(arena, edited, name);

    if (environment_get(edited, WRITTEN_VARIABLE))
        edits_set(arena, edits, WRITTEN_VARIABLE, text_equal(word, VERSION) ? NULL : word);
}

static const struct written_note *find_note(struct arena *arena, char *const *environment,
                                            const char *name)
{
    const struct written_note *note = written_read(arena, environment);

    while (note && !text_equal(note->name, name))
        note = note->next;
    return note;
}

bool written_by_visshim(struct arena *arena, char *const *environment, const char *name)
{
    const struct written_note *note = find_note(arena, environment, name);

    return note && note->reason != WRITTEN_REPAIRED;
}

const char *written_typed(struct arena *arena, char *const *environment, const char *name)
{
    const struct written_note *note = find_note(arena, environment, name);

    return note && note->reason == WRITTEN_REPAIRED ? note->typed
                                                    : environment_get(environment, name);
}

/* The mask that somebody else has put in an alias which the runtime reads. */
static struct mask find_others_mask(struct arena *arena, const struct vendor *vendor,
                                    char *const *environment)
{
    FOR_EACH_VARIABLE (variable, vendor) {
        struct mask mask = mask_parse(arena, environment_get(environment, variable->name), vendor);

        if (mask.limits && variable->kind == VARIABLE_READ &&
            !written_by_visshim(arena, environment, variable->name))
            return mask;
    }
    return (struct mask){0};
}

/* Whether @p theirs only numbers @p ours from 0. Under HIP="4,6", DeepSpeed sets CUDA="0,1". */
static bool only_renumbers(struct arena *arena, char *const *environment, const struct mask *theirs,
                           const struct mask *ours)
{
    struct mask counted = mask_first(arena, ours->count);

    return environment_get(environment, "LOCAL_RANK") && mask_equal(theirs, &counted) &&
           mask_compare(theirs, ours) != MASK_INSIDE;
}

/* A job that is submitted from a shell under `visshim run` inherits that shell's variables. */
static bool is_another_job(struct arena *arena, char *const *environment)
{
    char *const *masks;

    return allocation_read(arena, environment, NULL, &masks) == -ESTALE;
}

/* The value that the variable of @p note should have now; NULL if it should be removed. */
static const char *value_now(struct arena *arena, char *const *environment,
                             const struct written_note *note)
{
    const struct vendor *vendor = note->vendor;

    if (!vendor)
        return note->value;

    const char *lower_name = vendor->lower_variable;
    struct mask ours = mask_parse(arena, note->value, vendor);
    struct mask theirs = find_others_mask(arena, vendor, environment);
    struct mask lower_then = mask_parse(arena, note->lower, vendor);
    struct mask lower =
        mask_parse(arena, lower_name ? environment_get(environment, lower_name) : NULL, vendor);
    bool has_same_lower = mask_equal(&lower, &lower_then);

    if (text_equal(note->name, lower_name))
        return theirs.limits ? NULL : note->value;
    if (theirs.limits) {
        bool agrees = mask_equal(&theirs, &ours) ||
                      (has_same_lower && only_renumbers(arena, environment, &theirs, &ours));

        return agrees ? note->value : NULL;
    }
    if (has_same_lower)
        return note->value;
    if (lower.limits && is_another_job(arena, environment))
        return NULL;
    if (!ours.count)
        return note->value;

    /* Scripts unset ROCR for Ray. Our HIP="0,1" on ROCR="4,6" must then become HIP="4,6". */
    struct mask devices = mask_compose(arena, &lower_then, &ours);
    if (!lower.limits)
        return note->reason == WRITTEN_LAUNCHED ? mask_value(arena, &devices, vendor) : NULL;

    /* A new lower mask gives our numbers another meaning, unless it lists the whole machine. */
    struct mask now = mask_compose(arena, &lower, &ours);
    bool means_the_same = !lower_then.limits && mask_equal(&now, &devices) &&
                          mask_compare(&lower, &devices) == MASK_OUTSIDE;
    return means_the_same ? note->value : NULL;
}

bool written_is_restored(struct arena *arena, const struct vendor *vendor, char *const *environment)
{
    /*
     * DeepSpeed removes the mask and starts its launcher, in which visshim restores it. The
     * launcher then sets the same list for each rank. So a rank ignores a note from outside it.
     */
    bool is_rank = environment_get(environment, "LOCAL_RANK");

    for (struct written_note *note = written_read(arena, environment); note; note = note->next)
        if (vendor_reads(vendor, note->name) && value_now(arena, environment, note) &&
            note->reason == (is_rank ? WRITTEN_RESTORED_IN_RANK : WRITTEN_RESTORED))
            return true;
    return false;
}

struct edit *written_update(struct arena *arena, char *const *environment)
{
    const char *word = environment_get(environment, WRITTEN_VARIABLE);
    struct edit *edits = NULL;

    /* Delete outdated notes: one would apply again if a program set the old text once more. */
    if (word && !text_equal(word, word_without(arena, environment, NULL)))
        written_forget(arena, &edits, environment, NULL);
    for (struct written_note *note = written_read(arena, environment); note; note = note->next) {
        const char *value = value_now(arena, environment, note);

        if (text_equal(value, note->value))
            continue;
        edits_set(arena, &edits, note->name, value);
        if (value)
            written_add(arena, &edits, environment, *note);
        else
            written_forget(arena, &edits, environment, note->name);
    }
    return edits;
}
