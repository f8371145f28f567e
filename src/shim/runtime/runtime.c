#include "shim/runtime/runtime.h"

#include <string.h>

/* One for each vendor, and the last for unknown_vendor. */
static struct runtime runtimes[VENDOR_LIMIT + 1];

struct runtime *runtime_of(const struct vendor *vendor)
{
    return &runtimes[vendor_index(vendor)];
}

struct runtime_tables *runtime_tables(struct runtime *runtime)
{
    struct runtime_tables *tables = runtime->tables;
    struct arena arena = {0};

    if (tables)
        return tables;

    struct runtime_tables *fresh = arena_alloc(&arena, sizeof *fresh);
    if (atomic_compare_exchange_strong(&runtime->tables, &tables, fresh))
        return fresh;
    arena_release(&arena);
    return tables;
}

struct runtime_device *runtime_device(struct runtime *runtime, int logical)
{
    struct runtime_tables *tables =
        (unsigned)logical < MASK_ENTRY_LIMIT ? runtime_tables(runtime) : NULL;

    return tables ? &tables->devices[logical] : NULL;
}

void runtime_reset(struct runtime *runtime)
{
    struct runtime_tables *tables = runtime->tables;

    runtime->generation++;
    runtime->initialiser = NULL;
    runtime->has_initialiser = false;
    runtime->has_caller = false;
    runtime->is_inherited = false;
    runtime->main.thread_id = 0;
    runtime->workers_used = 0;
    runtime->by_past_workers = 0;
    runtime->default_is_kept = false;
    if (tables)
        memset(tables, 0, sizeof *tables);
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
