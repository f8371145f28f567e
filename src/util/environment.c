#include "util/environment.h"

#include <string.h>

#include "util/text.h"

/* This avoids strcspn(), whose code and table in libc would cost every process two page faults. */
const char *entry_name(struct arena *arena, const char *entry)
{
    size_t length = 0;

    while (entry[length] && entry[length] != '=')
        length++;

    /* This avoids text_copy(): at start-up, the loader would bind strncpy() for this call alone. */
    char *name = arena_alloc(arena, length + 1);
    return name ? memcpy(name, entry, length) : "";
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
            edited[count++] = (char *)text_join(arena, edit->name, "=", edit->value);
    }
    for (const struct edit *edit = edits; edit; edit = edit->next)
        if (edit->value && !environment_get(edited, edit->name))
            edited[count++] = (char *)text_join(arena, edit->name, "=", edit->value);
    return arena->failed ? NULL : edited;
}
