#include "shim/startup/startup_repair.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/plan/repair.h"
#include "core/record/placeholder.h"
#include "util/text.h"

static char *const *started_with;

/*
 * The kernel lays out argc, argv, `environ` and the auxiliary vector in a row, with their strings
 * above them. Some programs find each from its neighbour. A repair adds variables, so it needs a
 * new array, and copies the neighbours along.
 */
struct stack_layout {
    bool is_initial; /* `environ` is still where the kernel put it. */
    size_t before;   /* The words of argc and argv. */
    size_t after;    /* The words after the NULL of `environ`. */
};

static struct stack_layout find_layout(size_t length)
{
    const uintptr_t largest_stack = 16 << 20;
    uintptr_t end = getauxval(AT_RANDOM);
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    uintptr_t last = (uintptr_t)(environ + length + 1);
    uintptr_t count = 0;

    if ((uintptr_t)environ < frame || end < last || end - frame > largest_stack || environ[-1])
        return (struct stack_layout){0};
    while ((uintptr_t)(environ - count - 2) > frame &&
           (uintptr_t)environ[-2 - (long)count] != count)
        count++;
    return (struct stack_layout){true, count + 2, (end - last) / sizeof *environ};
}

static char *entry_named(char *const *environment, const char *name)
{
    while (*environment && !entry_value(*environment, name))
        environment++;
    return *environment;
}

/*
 * Go, and others that find the environment behind argv, never see the new array, so the old one is
 * edited too. It cannot change its length: the note of a removal takes the variable's place.
 */
static char *replacement_for(struct arena *arena, char **written, const struct edit *edit)
{
    return entry_named(written, edit->value ? edit->name
                                            : text_join(arena, REPAIR_NOTE_PREFIX, edit->name, ""));
}

static int install(struct arena *arena, const struct edit *edits)
{
    char **written = environment_edit(arena, NULL, edits);
    size_t added = environment_length(written);
    size_t length = environment_length(environ);
    struct stack_layout layout = find_layout(length);
    /* Where there is no auxiliary vector to copy, two words of zero read as an empty one. */
    char **words =
        arena_alloc(arena, (layout.before + length + added + 4 + layout.after) * sizeof *words);

    if (arena->failed)
        return -ENOMEM;
    memcpy(words, environ - layout.before, layout.before * sizeof *words);

    char **array = words + layout.before;
    char *placeholder = NULL;
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        char *entry = environ[i];
        const struct edit *edit = edits_find_entry(edits, entry);
        char *replacement = edit ? replacement_for(arena, written, edit) : NULL;

        if (edit && layout.is_initial && entry > (char *)environ && placeholder_make(entry))
            placeholder = entry;
        if (!edit || entry == placeholder)
            array[count++] = entry;
        if (replacement)
            environ[i] = replacement;
    }

    /*
     * Some programs stop at the first string that is not behind argv, so ours come after those.
     * Others take the last entry for the end of them, so one must still be last. A placeholder may
     * well be listed twice; without one, the last variable goes there.
     */
    char *last = placeholder ? placeholder : count > 1 ? array[--count] : NULL;
    memcpy(array + count, written, added * sizeof *array);
    count += added;
    if (last)
        array[count++] = last;
    if (layout.after)
        memcpy(array + count + 1, environ + length + 1, layout.after * sizeof *array);
    __atomic_store_n(&environ, array, __ATOMIC_RELEASE);
    return 0;
}

void startup_repair(struct arena *arena, char *const *masks)
{
    struct edit *edits;

    started_with = masks;
    if (repair_masks(arena, environ, masks, &this_machine, &edits) != 0 || !edits)
        return;

    char **repaired = environment_edit(arena, masks, edits);
    if (repaired && install(arena, edits) == 0)
        started_with = repaired;
}

char *const *startup_masks(void)
{
    return started_with;
}
