#include "util/environment.h"

#include <stdint.h>

#include "registry/registry.h"
#include "util/text.h"

#define OWN_PREFIX "VISSHIM_"

const char *entry_name(struct arena *arena, const char *entry)
{
    size_t length = 0;

    while (entry[length] && entry[length] != '=')
        length++;
    return text_copy(arena, entry, length);
}

bool entry_is_mask(const char *entry)
{
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH_VARIABLE (variable, vendor)
            if (entry_value(entry, variable->name))
                return true;
        if (vendor->lower_variable && entry_value(entry, vendor->lower_variable))
            return true;
    }
    return false;
}

size_t environment_length(char *const *environment)
{
    size_t length = 0;

    while (environment && environment[length])
        length++;
    return length;
}

const char *environment_get(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *value = entry_value(*environment, name);

        if (value)
            return value;
    }
    return NULL;
}

void edits_set(struct arena *arena, struct edit **edits, const char *name, const char *value)
{
    while (*edits && !text_equal((*edits)->name, name))
        edits = &(*edits)->next;
    if (!*edits)
        *edits = arena_alloc(arena, sizeof **edits);
    if (*edits) {
        (*edits)->name = name;
        (*edits)->value = value;
    }
}

const struct edit *edits_find(const struct edit *edits, const char *name)
{
    while (edits && !text_equal(edits->name, name))
        edits = edits->next;
    return edits;
}

static char *entry_of_edit(struct arena *arena, const struct edit *edit)
{
    return (char *)text_join(arena, edit->name, "=", edit->value);
}

char **environment_edit(struct arena *arena, char *const *environment, const struct edit *edits)
{
    size_t length = environment_length(environment);
    size_t capacity = length + 1;
    size_t count = 0;

    for (const struct edit *edit = edits; edit; edit = edit->next)
        capacity++;

    char **edited = arena_alloc(arena, capacity * sizeof *edited);
    if (!edited)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        const struct edit *edit = edits_find_entry(edits, environment[i]);

        if (!edit)
            edited[count++] = environment[i];
        else if (edit->value)
            edited[count++] = entry_of_edit(arena, edit);
    }
    for (const struct edit *edit = edits; edit; edit = edit->next)
        if (edit->value && !environment_get(edited, edit->name))
            edited[count++] = entry_of_edit(arena, edit);
    return arena->failed ? NULL : edited;
}

/*
 * Every process sifts its whole environment at start-up. Three letters of a name rule out nearly
 * all of it: each first letter has a bit for each second letter, and one for each eighth, which
 * tells CUDA_VISIBLE_DEVICES from CUDA_HOME. No name that we want is shorter.
 */
enum {
    EIGHTH = 7
};

struct initials {
    uint32_t seconds[32];
    uint32_t eighths[32];
};

static void initials_add(struct initials *initials, const char *name)
{
    initials->seconds[name[0] & 31] |= 1U << (name[1] & 31);
    initials->eighths[name[0] & 31] |= 1U << (name[EIGHTH] & 31);
}

static bool is_wanted(const struct initials *initials, const char *entry)
{
    if (!entry[0] || !(initials->seconds[entry[0] & 31] >> (entry[1] & 31) & 1))
        return false;
    for (int i = 1; i < EIGHTH; i++)
        if (!entry[i])
            return false;
    return (initials->eighths[entry[0] & 31] >> (entry[EIGHTH] & 31) & 1) &&
           (text_after(entry, OWN_PREFIX) || entry_is_mask(entry));
}

char **environment_masks(struct arena *arena, char *const *environment)
{
    struct initials initials = {0};
    char **masks = NULL;
    size_t count = 0;

    initials_add(&initials, OWN_PREFIX);
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH_VARIABLE (variable, vendor)
            initials_add(&initials, variable->name);
        if (vendor->lower_variable)
            initials_add(&initials, vendor->lower_variable);
    }
    for (; environment && *environment; environment++) {
        if (!is_wanted(&initials, *environment))
            continue;
        if (!masks)
            masks = arena_alloc(arena, (environment_length(environment) + 1) * sizeof *masks);
        if (!masks)
            return NULL;
        masks[count++] = (char *)text_join(arena, *environment, "", "");
    }
    return masks;
}
