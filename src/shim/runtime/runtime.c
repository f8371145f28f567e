#include "shim/runtime/runtime.h"

#include <string.h>

struct runtime runtimes[VENDOR_LIMIT + 1];

struct runtime *runtime_of(const struct vendor *vendor)
{
    return &runtimes[vendor_index(vendor)];
}

struct runtime_device *runtime_device(struct runtime *runtime, int logical)
{
    struct runtime_device *devices = runtime->devices;

    if ((unsigned)logical >= MASK_ENTRY_LIMIT)
        return NULL;
    if (!devices) {
        struct arena arena = {0};
        struct runtime_device *fresh = arena_alloc(&arena, MASK_ENTRY_LIMIT * sizeof *fresh);

        if (atomic_compare_exchange_strong(&runtime->devices, &devices, fresh))
            devices = fresh;
        else
            arena_release(&arena);
    }
    return devices ? &devices[logical] : NULL;
}

void runtime_reset(struct runtime *runtime)
{
    struct runtime_device *devices = runtime->devices;

    runtime->generation++;
    runtime->initialiser = NULL;
    runtime->has_initialiser = false;
    runtime->has_caller = false;
    runtime->is_inherited = false;
    runtime->threads = (struct bind_process){0};
    runtime->opening_hook = NULL;
    if (devices)
        memset(devices, 0, MASK_ENTRY_LIMIT * sizeof *devices);
}

bool runtimes_note_fork(void)
{
    bool has_inherited = false;

    FOR_EACH_LIBRARY (library) {
        const struct library_state *state = library->state;

        /* The child's record starts with no device in use. */
        thread_in(library)->opened = 0;
        if (state && state->numbering.count) {
            state->runtime->is_inherited = true;
            has_inherited = true;
        }
    }
    if (has_inherited)
        hook_epoch_advance();
    return has_inherited;
}
