/*
 * Writing the repaired masks to the real environment, before main(). The kernel lays out argc,
 * argv, `environ` and the auxiliary vector in a row, with their strings above them. The shim never
 * writes to those strings: /proc/PID/environ shows them, and scripts restart jobs from it.
 */
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "shim/startup/startup.h"

static const char shells[][6] = {"sh",  "ash",  "bash", "rbash", "dash", "zsh",
                                 "ksh", "mksh", "csh",  "tcsh",  "fish"};

/* How many words lie before and after `environ`. Both are 0 if the program has replaced it. */
struct stack_layout {
    size_t before; /* argc, argv and its NULL. */
    size_t after;  /* The auxiliary vector. */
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
    return (struct stack_layout){count + 2, (end - last) / sizeof *environ};
}

/* For a script, argv[0] names its interpreter. For a login shell it begins with "-". */
static bool is_shell(char *const *argv)
{
    const char *name = argv[0];

    for (const char *c = name; *c; c++)
        if (*c == '/' || (c == name && *c == '-'))
            name = c + 1;
    /* `env` with arguments may start a shell. Without any, it only prints, as printenv does. */
    if (text_equal(name, "env"))
        return argv[1] != NULL;
    for (size_t i = 0; i < LENGTH(shells); i++)
        if (text_equal(name, shells[i]))
            return true;
    return false;
}

/*
 * To set its title, a program may overwrite everything from argv[0] to the end of the last entry.
 * So that entry must be one of the kernel's strings. This moves one, @p original, to the end.
 */
static void move_to_end(char **entries, size_t count, char *original)
{
    size_t index = count - 1;

    while (entries[index] != original)
        index--;
    memmove(entries + index, entries + index + 1, (count - 1 - index) * sizeof *entries);
    entries[count - 1] = original;
}

/*
 * Go programs read the array behind argv, and never `environ`. That array cannot change its length,
 * so it gets no new variable, and a removed one leaves its place to a second copy of @p filler.
 */
static void edit_in_place(struct arena *arena, const struct edit *edits, char *filler)
{
    for (char **entry = environ; *entry; entry++) {
        const struct edit *edit = edits_find_entry(edits, *entry);

        if (edit)
            *entry = edit->value ? (char *)text_join(arena, edit->name, "=", edit->value) : filler;
    }
}

/* Some programs find argv or the auxiliary vector from `environ`, so those are copied along. */
static void install_environ(struct arena *arena, const struct edit *edits,
                            struct stack_layout layout)
{
    size_t length = environment_length(environ);
    char **edited = environment_edit(arena, environ, edits);
    size_t count = environment_length(edited);
    /* Where there is no auxiliary vector to copy, two words of zero read as an empty one. */
    char **words = arena_alloc(arena, (layout.before + count + 3 + layout.after) * sizeof *words);
    char *last_kept = NULL;

    if (arena->failed)
        return;

    char **array = words + layout.before;
    memcpy(words, environ - layout.before, layout.before * sizeof *words);
    memcpy(array, edited, count * sizeof *array);
    memcpy(array + count + 1, environ + length + 1, layout.after * sizeof *array);
    for (size_t i = length; !last_kept && i-- > 0;)
        if (!edits_find_entry(edits, environ[i]))
            last_kept = environ[i];
    if (last_kept && layout.before) {
        move_to_end(array, count, last_kept);
        edit_in_place(arena, edits, last_kept);
        move_to_end(environ, length, last_kept);
    }
    __atomic_store_n(&environ, array, __ATOMIC_RELEASE);
}

void startup_repair(struct arena *arena, char *const *masks)
{
    environ_at_start = masks;
    if (!masks)
        return;

    struct stack_layout layout = find_layout(environment_length(environ));
    const struct edit *edits = layout.before > 2 && is_shell(environ + 1 - layout.before)
                                   ? repair_shell(arena, masks)
                                   : repair_masks(arena, environ, masks, &this_machine);
    if (!edits)
        return;

    char **repaired = environment_edit(arena, masks, edits);
    install_environ(arena, edits, layout);
    if (!arena->failed)
        environ_at_start = repaired;
}
