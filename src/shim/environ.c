#include "shim/environ.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/repair.h"
#include "util/kernel.h"
#include "util/text.h"

enum {
    ATTEMPT_LIMIT = 16,
    WATCH_LIMIT = 16,
};

static char *entry_named(char *const *environment, const char *name)
{
    while (*environment && !entry_value(*environment, name))
        environment++;
    return *environment;
}

/*
 * Go, and others that find the environment behind argv, never see a new array, so the old one is
 * edited too. It keeps its length, since they look for the auxiliary vector behind it: the note
 * of a removal takes the removed variable's place.
 */
static void edit_in_place(struct arena *arena, char **edited, const struct edit *edit)
{
    char *replacement = entry_named(
        edited, edit->value ? edit->name : text_join(arena, REPAIR_NOTE_PREFIX, edit->name, ""));

    for (char **entry = environ; replacement && *entry; entry++)
        if (entry_value(*entry, edit->name))
            *entry = replacement;
}

int environ_install(struct arena *arena, const struct edit *edits)
{
    char **edited = environment_edit(arena, environ, edits);
    size_t length = environment_length(edited);
    /* Two more words of zero read as an empty auxiliary vector. */
    char **array = edited ? arena_alloc(arena, (length + 3) * sizeof *array) : NULL;
    size_t count = 0;

    if (!array)
        return -ENOMEM;
    /* To set its title, a program may clear all memory from argv[0] to the end of the last
     * variable. That one must therefore still be on the stack, so ours go first. */
    for (size_t i = 0; i < length; i++)
        if (edits_find_entry(edits, edited[i]))
            array[count++] = edited[i];
    for (size_t i = 0; i < length; i++)
        if (!edits_find_entry(edits, edited[i]))
            array[count++] = edited[i];
    for (const struct edit *edit = edits; edit; edit = edit->next)
        edit_in_place(arena, edited, edit);
    __atomic_store_n(&environ, array, __ATOMIC_RELEASE);
    return 0;
}

/*
 * Before glibc 2.41, setenv() frees the array while others may be reading it, and then its words
 * are no pointers. The runtime call that brought us here would have been safe, so ours must be:
 * no entry is followed before the kernel has confirmed that its page exists. Of the calls that
 * can tell, madvise() is the one that both valgrind and systemd's usual filter accept.
 */
struct reader {
    char **array;
    size_t index;
    uintptr_t known_page;
    bool torn;
};

#define UNWATCHED __attribute__((no_sanitize("address", "thread")))

UNWATCHED static char **current_array(void)
{
    return __atomic_load_n(&environ, __ATOMIC_RELAXED);
}

UNWATCHED static const char *entry_at(char **array, size_t index)
{
    return array ? __atomic_load_n(&array[index], __ATOMIC_RELAXED) : NULL;
}

static const char *read_entry(struct reader *reader)
{
    const char *entry = entry_at(reader->array, reader->index);
    uintptr_t page = (uintptr_t)entry & -(uintptr_t)getpagesize();

    if (entry && (!page || page != reader->known_page)) {
        reader->torn = kernel_call(SYS_madvise, page, 1, MADV_WILLNEED, 0) == -ENOMEM;
        reader->known_page = page;
    }
    reader->torn |= reader->array != current_array();
    if (!entry || reader->torn)
        return NULL;
    reader->index++;
    return entry;
}

static char **try_copy(struct arena *arena, bool *torn)
{
    struct reader counter = {.array = current_array()};
    struct reader reader = counter;

    while (read_entry(&counter)) {
    }

    char **copy = arena_alloc(arena, (counter.index + 1) * sizeof *copy);
    const char *entry;
    while (copy && (entry = read_entry(&reader)) && reader.index <= counter.index)
        copy[reader.index - 1] = (char *)text_copy(arena, entry, strlen(entry));
    *torn = counter.torn || reader.torn || reader.index != counter.index;
    return arena->failed ? NULL : copy;
}

char **environ_copy(struct arena *arena)
{
    bool torn;
    char **copy = try_copy(arena, &torn);

    for (int attempt = 1; copy && torn && attempt < ATTEMPT_LIMIT; attempt++) {
        sched_yield();
        copy = try_copy(arena, &torn);
    }
    return copy;
}

bool environ_equals(char *const *copy)
{
    struct reader reader = {.array = current_array()};
    const char *entry;

    for (; (entry = read_entry(&reader)); copy++)
        if (!*copy || strcmp(*copy, entry) != 0)
            return false;
    return !*copy && !reader.torn;
}

uintptr_t environ_digest(void)
{
    char **array = current_array();
    uintptr_t digest = 0;
    const char *entry;

    for (size_t i = 0; (entry = entry_at(array, i)); i++)
        digest = digest * 33 + (uintptr_t)entry;
    return digest;
}

/* Where the masks are in the array, and where it ends: no setenv() of a mask leaves all of them
 * as they were. The version is odd while one thread rewrites the rest. */
static struct {
    _Atomic uint32_t version;
    char **_Atomic array;
    _Atomic size_t count;
    struct {
        _Atomic size_t index;
        const char *_Atomic entry;
    } marks[WATCH_LIMIT];
} watch;

static bool marks_hold(uint32_t version)
{
    char **array = current_array();
    size_t count = watch.count;

    if (array != watch.array)
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t index = watch.marks[i].index;

        if (watch.version != version || entry_at(array, index) != watch.marks[i].entry)
            return false;
    }
    return true;
}

static void add_mark(size_t index, const char *entry)
{
    watch.marks[watch.count].index = index;
    watch.marks[watch.count].entry = entry;
    watch.count++;
}

__attribute__((noinline)) static void place_marks(void)
{
    struct reader reader = {.array = current_array()};
    const char *last = NULL;
    const char *entry;

    watch.count = 0;
    for (; (entry = read_entry(&reader)); last = entry)
        if (watch.count < WATCH_LIMIT - 2 && entry_is_mask(entry))
            add_mark(reader.index - 1, entry);
    if (last)
        add_mark(reader.index - 1, last);
    add_mark(reader.index, NULL);
    watch.array = reader.torn ? NULL : reader.array;
}

uint32_t environ_version(void)
{
    uint32_t version = watch.version;

    if (version & 1 || marks_hold(version) ||
        !atomic_compare_exchange_strong(&watch.version, &version, version + 1))
        return version;
    place_marks();
    watch.version = version + 2;
    return version + 2;
}
