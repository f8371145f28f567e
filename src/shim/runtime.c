#include "shim/runtime.h"

#include <string.h>

/* One for each vendor, and the last for unknown_vendor. */
static struct runtime runtimes[VENDOR_LIMIT + 1];

struct runtime *runtime_of(const struct vendor *vendor)
{
    return &runtimes[vendor_index(vendor)];
}

struct runtime_device *runtime_device(struct runtime *runtime, int logical)
{
    struct runtime_device *all = runtime->devices;

    if (logical < 0 || logical >= MASK_ENTRY_LIMIT)
        return NULL;
    if (!all) {
        struct arena arena = {0};
        struct runtime_device *fresh = arena_alloc(&arena, MASK_ENTRY_LIMIT * sizeof *fresh);

        if (atomic_compare_exchange_strong(&runtime->devices, &all, fresh))
            all = fresh;
        else
            arena_release(&arena);
    }
    return all ? &all[logical] : NULL;
}

void runtime_reset(struct runtime *runtime)
{
    struct runtime_device *devices = runtime->devices;

    runtime->generation++;
    runtime->initialiser = NULL;
    runtime->has_initialiser = false;
    runtime->has_caller = false;
    runtime->is_inherited = false;
    runtime->main.thread_id = 0;
    for (int i = 0; i < runtime->workers_used; i++)
        runtime->workers[i].thread_id = 0;
    runtime->by_past_workers = 0;
    runtime->default_is_kept = false;
    if (devices)
        memset(devices, 0, MASK_ENTRY_LIMIT * sizeof *devices);
}

bool runtimes_note_fork(void)
{
    bool has_inherited = false;

    FOR_EACH_LIBRARY (library) {
        const struct library_state *state = library->state;

        if (state && state->numbering.count) {
            state->runtime->is_inherited = true;
            has_inherited = true;
        }
    }
    if (has_inherited)
        hook_epoch_advance();
    return has_inherited;
}
