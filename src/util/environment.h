/* An environment is a NULL-ended array of "NAME=value", as `environ` is. NULL is an empty one. */
#pragma once

#include "util/arena.h"

/** A change to one variable. A NULL value removes it. Edits form a list, which starts as NULL. */
struct edit {
    const char *name;
    const char *value;
    struct edit *next;
};

/** The value of the first entry of that name, or NULL. */
const char *environment_get(char *const *environment, const char *name);

/** The value in @p entry if that is `name=value`, else NULL. */
static inline const char *entry_value(const char *entry, const char *name)
{
    for (; *name; name++, entry++)
        if (*entry != *name)
            return NULL;
    return *entry == '=' ? entry + 1 : NULL;
}

/** The `NAME` of an @p entry of the form `NAME=value`. */
const char *entry_name(struct arena *arena, const char *entry);

size_t environment_length(char *const *environment);

/** Appends an edit, or replaces the earlier edit of @p name. The strings are not copied. */
void edits_set(struct arena *arena, struct edit **edits, const char *name, const char *value);

const struct edit *edits_find(const struct edit *edits, const char *name);

/** The edit of the variable that @p entry, a whole `NAME=value`, sets; or NULL. */
static inline const struct edit *edits_find_entry(const struct edit *edits, const char *entry)
{
    while (edits && !entry_value(entry, edits->name))
        edits = edits->next;
    return edits;
}

/** A copy of the array with @p edits applied. It shares unchanged entries. NULL without memory. */
char **environment_edit(struct arena *arena, char *const *environment, const struct edit *edits);

/** As environment_edit(), with one edit. A NULL @p value removes the variable. */
static inline char **environment_with(struct arena *arena, char *const *environment,
                                      const char *name, const char *value)
{
    return environment_edit(arena, environment, &(struct edit){.name = name, .value = value});
}
