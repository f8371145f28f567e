/* The shim's own calls to a runtime, which read or set a thread's device. */
#include "shim/runtime/runtime.h"

/* Integer arguments travel in registers, so a function that takes fewer ignores the rest. */
static int invoke(uintptr_t function, uintptr_t first, uintptr_t second, uintptr_t third)
{
    return ((int (*)(uintptr_t, uintptr_t, uintptr_t))function)(first, second, third);
}

static uintptr_t ordinal_of(const struct call *call, int logical)
{
    return (uintptr_t)numbering_to_ordinal(&call->state->numbering, logical);
}

struct own_calls device_find_calls(const struct library *library)
{
    const struct interface *api = library->api;
    const struct context_calls *contexts = api->contexts;
    struct own_calls calls = {
        .set_device = library_function(library, api->set_function),
        .get_device =
            library_function(library, contexts ? contexts->get_device : api->get_function),
        .take_error = (uintptr_t)query_function_with(library_target(library), ROLE_TAKE_ERROR),
        .peek_error = (uintptr_t)query_function_with(library_target(library), ROLE_PEEK_ERROR),
        .pci_address = library_function(library, api->describe.pci_address),
        .set_device_opens =
            api->selection_is_counted || library_function(library, api->selection_opens_since),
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
 * On Ascend, get-device fails in a new thread, and the program must not see that as its last error.
 * A call of the shim that succeeds needs no such care. If it erases the last error, as HIP's calls
 * do, then the program's own call, which comes next, would erase it too.
 */
int device_ask(const struct call *call)
{
    const struct own_calls *calls = &call->state->calls;
    bool may_fail = call->api->threads_start_unbound && calls->take_error && calls->peek_error;
    int earlier = may_fail ? invoke(calls->peek_error, 0, 0, 0) : 0;
    int ordinal = -1;

    if (calls->get_device && invoke(calls->get_device, (uintptr_t)&ordinal, 0, 0) == 0) {
        int logical = numbering_to_logical(&call->state->numbering, ordinal);

        return logical < 0 && ordinal >= 0 ? BIND_HIDDEN : logical;
    }
    if (may_fail)
        invoke(calls->take_error, 0, 0, 0);
    if (earlier)
        thread_fail(call->library, earlier);
    return CHOICE_NONE;
}

/* NULL unless the runtime counts selections; also past MASK_ENTRY_LIMIT, or without memory. */
static struct runtime_device *references_of(const struct call *call, int logical)
{
    struct runtime *runtime = call->state->runtime;

    if (!call->api->selection_is_counted || (unsigned)logical >= MASK_ENTRY_LIMIT)
        return NULL;
    return runtime->devices ? &runtime->devices[logical] : NULL;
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

bool device_is_open(const struct call *call, int logical)
{
    const struct runtime_device *references = references_of(call, logical);

    if (call->api->contexts)
        return primary_is_active(call, logical, true);
    return !references || !references->is_released;
}

__attribute__((noinline)) static int set_primary_context(const struct call *call, int logical)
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
    /* If our retain created the context, keep that reference, or the context would be destroyed. */
    if ((was_active || error) && calls->primary_release)
        invoke(calls->primary_release, ordinal_of(call, logical), 0, 0);
    return error;
}

int device_set(const struct call *call, int logical)
{
    if (call->api->contexts)
        return set_primary_context(call, logical);

    struct runtime_device *references = references_of(call, logical);
    int error = invoke(call->state->calls.set_device, ordinal_of(call, logical), 0, 0);
    if (!error && references)
        references->own_references++;
    return error;
}

void device_note_set(const struct call *call, int logical, bool is_counted)
{
    struct runtime_device *references = references_of(call, logical);

    if (!references)
        return;
    references->is_released = false;
    references->program_references += is_counted;
}

bool device_note_release(const struct call *call, int logical)
{
    struct runtime_device *references = references_of(call, logical);
    bool is_reset = call->function->role == ROLE_RESET;

    if (!references)
        return is_reset;

    int held = is_reset ? 0 : --references->program_references;
    if (held > 0)
        return false;
    references->is_released = true;
    references->program_references = 0;

    /* If the program released more than it set, `held` is -1: it has dropped one of ours. */
    int shim_references = atomic_exchange(&references->own_references, 0) + held;
    while (!is_reset && shim_references-- > 0)
        invoke(call->hook->real, ordinal_of(call, logical), 0, 0);
    return true;
}
