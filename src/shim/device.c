#include "shim/device.h"

#include "shim/thread.h"

/* One device of a runtime whose set-device is reference counted. */
struct references {
    _Atomic int program;
    _Atomic int hidden;
    _Atomic bool is_released;
};

/* Integer arguments travel in registers, so a function that takes fewer ignores the rest. */
static int invoke(uintptr_t function, uintptr_t first, uintptr_t second, uintptr_t third)
{
    return ((int (*)(uintptr_t, uintptr_t, uintptr_t))function)(first, second, third);
}

static uintptr_t ordinal_of(const struct call *call, int logical)
{
    return (uintptr_t)numbering_to_ordinal(&call->state->numbering, logical);
}

static uintptr_t find_by_role(const struct library *library, enum role role)
{
    uintptr_t function = 0;

    for (const struct function *row = library->api->functions; !function && row->name[0]; row++)
        if (row->role == role)
            function = library_function(library, row->name);
    return function;
}

struct own_calls device_find_calls(const struct library *library)
{
    const struct interface *api = library->api;
    const struct context_calls *contexts = api->contexts;
    struct own_calls calls = {
        .set_device = library_function(library, api->set_function),
        .get_device =
            library_function(library, contexts ? contexts->get_device : api->get_function),
        .take_error = find_by_role(library, ROLE_TAKE_ERROR),
        .peek_error = find_by_role(library, ROLE_PEEK_ERROR),
    };

    if (contexts) {
        calls.set_context = library_function(library, contexts->set_current);
        if (!calls.set_context)
            calls.set_context = library_function(library, contexts->push_current);
        calls.primary_retain = library_function(library, contexts->primary_retain);
        calls.primary_release = library_function(library, contexts->primary_release);
        calls.primary_state = library_function(library, contexts->primary_state);
    }
    return calls;
}

/*
 * Where a thread starts with no device, asking for it fails, and that must not show as the last
 * error. A call of ours that succeeds needs no such care. If it erases the last error, as HIP's do,
 * so would the program's call that follows it.
 */
int device_ask(const struct call *call)
{
    const struct own_calls *calls = &call->state->calls;
    bool may_fail = call->api->threads_start_unbound && calls->take_error && calls->peek_error;
    int earlier = may_fail ? invoke(calls->peek_error, 0, 0, 0) : 0;
    int ordinal = -1;

    if (calls->get_device && invoke(calls->get_device, (uintptr_t)&ordinal, 0, 0) == 0)
        return ordinal;
    if (may_fail)
        invoke(calls->take_error, 0, 0, 0);
    if (earlier)
        thread_fail(call->library, earlier);
    return -1;
}

static struct references *references_of(const struct call *call, int logical)
{
    struct runtime *runtime = call->state->runtime;

    if (!call->api->selection_is_counted || logical < 0 || logical >= MASK_ENTRY_LIMIT)
        return NULL;

    struct references *all = runtime->references;
    if (!all) {
        struct arena arena = {0};
        struct references *fresh = arena_alloc(&arena, MASK_ENTRY_LIMIT * sizeof *fresh);

        if (atomic_compare_exchange_strong(&runtime->references, &all, fresh))
            all = fresh;
        else
            arena_release(&arena);
    }
    return all ? &all[logical] : NULL;
}

static bool primary_is_active(const struct call *call, int logical, bool if_unknown)
{
    uintptr_t state = call->state->calls.primary_state;
    unsigned flags = 0;
    int active = 0;

    if (!state)
        return if_unknown;
    return invoke(state, ordinal_of(call, logical), (uintptr_t)&flags, (uintptr_t)&active) == 0 &&
           active;
}

bool device_is_alive(const struct call *call, int logical)
{
    const struct references *references = references_of(call, logical);

    if (call->api->contexts)
        return primary_is_active(call, logical, true);
    return !references || !references->is_released;
}

static int set_primary_context(const struct call *call, int logical)
{
    const struct own_calls *calls = &call->state->calls;
    bool was_active = primary_is_active(call, logical, false);
    uintptr_t context = 0;

    if (!calls->primary_retain || !calls->set_context)
        return call->api->invalid_device;

    int error = invoke(calls->primary_retain, (uintptr_t)&context, ordinal_of(call, logical), 0);
    if (error)
        return error;
    error = invoke(calls->set_context, context, 0, 0);
    /* A context that exists for our sake alone keeps its one reference. */
    if ((was_active || error) && calls->primary_release)
        invoke(calls->primary_release, ordinal_of(call, logical), 0, 0);
    return error;
}

int device_set(const struct call *call, int logical)
{
    if (call->api->contexts)
        return set_primary_context(call, logical);

    struct references *references = references_of(call, logical);
    int error = invoke(call->state->calls.set_device, ordinal_of(call, logical), 0, 0);
    if (!error && references)
        references->hidden++;
    return error;
}

void device_note_selection(const struct call *call, int logical, bool counted)
{
    struct references *references = references_of(call, logical);

    if (!references)
        return;
    references->program += counted;
    references->is_released = false;
}

bool device_note_release(const struct call *call, int logical)
{
    struct references *references = references_of(call, logical);
    bool is_reset = call->function->role == ROLE_RESET;

    if (!references)
        return is_reset;

    int held = is_reset ? 0 : --references->program;
    if (held > 0)
        return false;
    references->is_released = true;
    references->program = 0;

    /* A release that the program had no selection for has dropped one of ours. */
    int hidden = atomic_exchange(&references->hidden, 0) + held;
    while (!is_reset && hidden-- > 0)
        invoke(call->hook->real, ordinal_of(call, logical), 0, 0);
    return true;
}

bool device_is_held(const struct call *call, int logical)
{
    const struct references *references = references_of(call, logical);

    return references && references->program > 0;
}

void device_forget_references(struct runtime *runtime)
{
    struct references *all = runtime->references;

    for (size_t i = 0; all && i < MASK_ENTRY_LIMIT; i++) {
        all[i].program = 0;
        all[i].hidden = 0;
        all[i].is_released = false;
    }
}
