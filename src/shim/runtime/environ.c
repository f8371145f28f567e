#include "shim/runtime/environ.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "registry/vendor.h"
#include "util/text.h"

_Atomic uint32_t environ_mask_changes;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;

void environ_lock(void)
{
    if (depth++ == 0)
        pthread_mutex_lock(&mutex);
}

void environ_unlock(void)
{
    if (depth == 1)
        pthread_mutex_unlock(&mutex);
    depth--;
}

void environ_note_fork(void)
{
    if (!depth)
        mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

char **environ_copy(struct arena *arena)
{
    environ_lock();

    size_t length = environment_length(environ);
    char **copy = arena_alloc(arena, (length + 1) * sizeof *copy);
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = (char *)text_copy(arena, environ[i], strlen(environ[i]));
    environ_unlock();
    return arena->failed ? NULL : copy;
}

bool environ_equals(char *const *copy)
{
    environ_lock();

    char *const *entry = environ;
    for (; entry && *entry && *copy && strcmp(*entry, *copy) == 0; entry++)
        copy++;

    bool equals = !*copy && !(entry && *entry);
    environ_unlock();
    return equals;
}

uintptr_t environ_digest(void)
{
    environ_lock();

    uintptr_t digest = environ_mask_changes;
    for (char *const *entry = environ; entry && *entry; entry++)
        digest = digest * 33 + (uintptr_t)*entry;
    environ_unlock();
    return digest;
}

bool variable_is_mask(const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (vendor_reads(vendor, name) || text_equal(name, vendor->order_variable))
            return true;
    return false;
}
