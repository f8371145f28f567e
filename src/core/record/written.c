#include "core/record/written.h"

#include <string.h>

#include "core/mask/mask.h"
#include "util/text.h"

/* In a note, an empty field stands for an unset variable. Here that is NULL. */
struct note {
    const struct vendor *vendor;
    const char *mask;
    const char *lower;
    const char *value;
};

static const char *note_name(struct arena *arena, const char *name)
{
    return text_join(arena, WRITTEN_NOTE_PREFIX, name, "");
}

static void note_write(struct arena *arena, struct edit **edits, const char *name, struct note note)
{
    edits_set(arena, edits, note_name(arena, name),
              text_format(arena, "%s:%s:%s:%s", note.vendor->name, note.mask,
                          note.lower ? note.lower : "", note.value ? note.value : ""));
}

static const char *cut_field(struct arena *arena, const char **text)
{
    size_t length = strcspn(*text, ":");
    const char *field = length ? text_copy(arena, *text, length) : NULL;

    *text += length + ((*text)[length] == ':');
    return field;
}

/* Returns false if there is no note, or someone else has set the variable since. */
static bool note_read(struct arena *arena, char *const *environment, const char *name,
                      struct note *note)
{
    const char *text = environment_get(environment, note_name(arena, name));
    const char *vendor = text ? cut_field(arena, &text) : NULL;

    if (!vendor)
        return false;
    note->vendor = vendor_find(vendor);
    note->mask = cut_field(arena, &text);
    note->lower = cut_field(arena, &text);
    note->value = cut_field(arena, &text);
    return note->vendor && note->mask && vendor_reads(note->vendor, name) &&
           text_equal(note->value, environment_get(environment, name));
}

static struct mask mask_in(struct arena *arena, const struct vendor *vendor,
                           char *const *environment, const char *name)
{
    return mask_parse(arena, name ? environment_get(environment, name) : NULL, vendor);
}

void written_note(struct arena *arena, struct edit **edits, const struct vendor *vendor,
                  char *const *environment, const char *name)
{
    struct mask lower = mask_in(arena, vendor, environment, vendor->lower_variable);
    const char *value = environment_get(environment, name);

    if (value && (vendor->lower_variable || vendor->variables[1].name))
        note_write(arena, edits, name,
                   (struct note){vendor, value, mask_text(arena, &lower), value});
}

bool written_holds(struct arena *arena, char *const *environment, const char *name)
{
    struct note note;

    return note_read(arena, environment, name, &note);
}

/* The mask that someone else has put in an alias which the runtime reads. */
static struct mask find_rival(struct arena *arena, const struct vendor *vendor,
                              char *const *environment)
{
    FOR_EACH_VARIABLE (variable, vendor) {
        struct mask mask = mask_in(arena, vendor, environment, variable->name);

        if (mask.limits && variable->kind == VARIABLE_READ &&
            !written_holds(arena, environment, variable->name))
            return mask;
    }
    return (struct mask){0};
}

/* What the variable is to hold now; NULL to be removed. */
static const char *value_now(struct arena *arena, char *const *environment, const char *name,
                             const struct note *note)
{
    const struct vendor *vendor = note->vendor;
    struct mask mask = mask_parse(arena, note->mask, vendor);
    struct mask rival = find_rival(arena, vendor, environment);

    if (text_equal(name, vendor->lower_variable))
        return rival.limits ? NULL : note->mask;
    if (rival.limits && !mask_equal(&rival, &mask))
        return NULL;

    struct mask lower_then = mask_parse(arena, note->lower, vendor);
    struct mask lower = mask_in(arena, vendor, environment, vendor->lower_variable);
    if (rival.limits || !mask.count || mask_equal(&lower, &lower_then) ||
        (vendor->lower_variable && written_holds(arena, environment, vendor->lower_variable)))
        return note->mask;

    struct mask devices = mask_compose(arena, &lower_then, &mask);
    if (!lower.limits)
        return mask_value(arena, &devices, vendor);

    /* Its indices mean other devices in the new lower mask, unless that only lists the machine. */
    struct mask now = mask_compose(arena, &lower, &mask);
    bool holds = !lower_then.limits && mask_equal(&now, &devices) &&
                 mask_compare(&lower, &devices) == MASK_OUTSIDE;
    return holds ? note->mask : NULL;
}

struct edit *written_update(struct arena *arena, char *const *environment)
{
    struct edit *edits = NULL;

    for (char *const *entry = environment; entry && *entry; entry++) {
        const char *rest = text_after(*entry, WRITTEN_NOTE_PREFIX);
        const char *name = rest ? entry_name(arena, rest) : NULL;
        struct note note;

        if (!name || !note_read(arena, environment, name, &note))
            continue;

        const char *value = value_now(arena, environment, name, &note);
        if (text_equal(value, note.value))
            continue;
        note.value = value;
        edits_set(arena, &edits, name, value);
        note_write(arena, &edits, name, note);
    }
    return edits;
}
