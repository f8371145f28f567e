/* The environment that a runtime reads: the real one, with its plan's edits applied. */
#include <string.h>
#include <unistd.h>

#include "shim/runtime/runtime.h"

/*
 * A `NAME=value` that is never freed, since a runtime may keep any pointer that it reads. Recent
 * ones are reused, so that repeated calls take no more memory.
 */
static char *intern(const struct edit *edit)
{
    static char *recent[32];
    static size_t count;

    for (size_t i = 0; i < count && i < LENGTH(recent); i++)
        if (text_equal(entry_value(recent[i], edit->name), edit->value))
            return recent[i];

    char *entry = (char *)text_join(&lasting, edit->name, "=", edit->value);
    return *entry ? recent[count++ % LENGTH(recent)] = entry : NULL;
}

/* The `NAME=value` for @p edit; NULL for a removal. It reuses the real entry if that is equal. */
static char *entry_for(const struct edit *edit)
{
    if (!edit->value)
        return NULL;
    for (char **entry = environ; entry && *entry; entry++)
        if (text_equal(entry_value(*entry, edit->name), edit->value))
            return *entry;
    return intern(edit);
}

char *view_get(const struct library *library, const char *name)
{
    const struct edit *edit = edits_find(library->edits, name);
    char *entry = edit ? entry_for(edit) : NULL;

    if (!edit)
        return (char *)environment_get(environ, name);
    return entry ? entry + strlen(name) + 1 : NULL;
}

/* Another thread may be reading the array, so a slot is written only if its entry has changed. */
static size_t put_entry(char **view, size_t index, char *entry)
{
    if (view[index] != entry)
        view[index] = entry;
    return index + 1;
}

void view_refresh(struct library *library)
{
    if (!library->reads_environ)
        return;

    size_t needed = environment_length(environ) + 1;
    for (const struct edit *edit = library->edits; edit; edit = edit->next)
        needed++;

    char **view = library->view;
    if (needed > library->view_capacity) {
        view = arena_alloc(&lasting, 2 * needed * sizeof *view);
        if (!view)
            return;
        library->view_capacity = 2 * needed;
    }

    size_t count = 0;
    for (const struct edit *edit = library->edits; edit; edit = edit->next) {
        char *entry = entry_for(edit);

        if (entry)
            count = put_entry(view, count, entry);
    }
    for (char **entry = environ; entry && *entry; entry++)
        if (!edits_find_entry(library->edits, *entry))
            count = put_entry(view, count, *entry);
    while (view[count])
        view[count++] = NULL;
    if (library->view != view)
        library->view = view;
}

void view_show(struct library *library, const struct edit *edits)
{
    library->edits = library->abandoned ? NULL : edits;
    view_refresh(library);
}
