#include "api/environ.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "core/repair.h"
#include "probe/file.h"
#include "util/machine.h"
#include "util/text.h"

enum {
    ENVIRONMENT_LIMIT = 16 * 1024 * 1024,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;

/* Not taken before a fork: a driver may fork a helper while it starts, under this very lock. */
static void free_lock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, free_lock_in_child);
}

void environ_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int state;

    pthread_once(&once, watch_forks);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_mutex_lock(&lock);
    cancel_state = state;
}

void environ_unlock(void)
{
    int state = cancel_state;

    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(state, NULL);
}

char **environ_first_masks(struct arena *arena)
{
    struct arena scratch = {0};
    struct contents text;
    char **entries = NULL;

    if (file_read(&scratch, "/proc/self/environ", ENVIRONMENT_LIMIT, &text) == 0)
        entries = arena_alloc(&scratch, (text.size + 1) * sizeof(*entries));
    for (size_t at = 0, count = 0; entries && at < text.size; at += strlen(text.bytes + at) + 1)
        entries[count++] = text.bytes + at;

    char **masks = environment_masks(arena, entries);
    arena_release(&scratch);
    return masks;
}

char **environ_repair(struct arena *arena, char *const *environment)
{
    struct edit *repairs = NULL;

    if (repair_environment(arena, environment, &this_machine, &repairs) < 0)
        return NULL;
    return environment_edit(arena, environment, repairs);
}

static void install(char **environment)
{
    __atomic_store_n(&environ, environment, __ATOMIC_RELEASE);
}

struct loan environ_lend(struct arena *arena, const struct edit *edits)
{
    struct loan loan = {.original = environ};

    for (const struct edit *edit = edits; edit; edit = edit->next) {
        const char *value = environment_get(environ, edit->name);

        if (!text_equal(value, edit->value))
            edits_set(arena, &loan.undo, edit->name,
                      value ? text_copy(arena, value, strlen(value)) : NULL);
    }
    if (!loan.undo)
        return loan;

    char **lent = environment_edit(arena, environ, edits);
    loan.untouched = environment_edit(arena, lent, NULL);
    if (lent && loan.untouched) {
        loan.lent = lent;
        install(lent);
    }
    return loan;
}

/*
 * A runtime may call setenv() while it starts. Its variables must stay, and libc may have freed
 * the original array in making room for them.
 */
void environ_take_back(struct arena *arena, const struct loan *loan)
{
    if (!loan->lent)
        return;

    size_t size = (environment_length(loan->untouched) + 1) * sizeof(*environ);
    if (environ == loan->lent && memcmp(loan->lent, loan->untouched, size) == 0) {
        install(loan->original);
        return;
    }
    char **mended = environment_edit(arena, environ, loan->undo);
    if (mended)
        install(mended);
}
