/* visshim_state_*(): a chosen device, to which any thread can bind itself. */
#include <stdatomic.h>

#include "api/api.h"

struct visshim_state {
    /* Called as hipSetDevice(ordinal) or the like, or as cuCtxSetCurrent(primary context). */
    int (*select)(uintptr_t target);
    uintptr_t target;
    const char *select_name;
    /* Set only where each set-device takes a reference (Ascend), so that we can skip repeats. */
    int (*get_device)(int *ordinal);
    int (*release)(int ordinal);
    atomic_ulong references;

    struct session *session;
    int logical;
    int ordinal;
};

static int fail_select(const visshim_state *state, int error)
{
    return session_fail(state->session, state->logical,
                        (struct call_result){error, state->select_name});
}

static int select_counted(visshim_state *state, bool even_if_there)
{
    /* Always select on a thread's first call. Until it selects, the shim may move the thread. */
    static __thread bool has_selected;
    int current = -1;

    if (has_selected && !even_if_there && state->get_device(&current) == 0 &&
        current == state->ordinal)
        return 0;

    int error = state->select(state->target);
    if (error)
        return fail_select(state, error);
    has_selected = true;
    state->references++;
    return 0;
}

int visshim_state_bind(visshim_state *state)
{
    if (!state)
        return -EINVAL;
    if (state->get_device)
        return select_counted(state, false);
    /* Level Zero uses handles and has no current device, so there is nothing to bind. */
    if (!state->select)
        return 0;

    int error = state->select(state->target);
    return error ? fail_select(state, error) : 0;
}

static int take_device(visshim_state *state, const struct runtime_handle *runtime)
{
    state->select_name = runtime->api->set_function;
    state->select = runtime_function(runtime, state->select_name);
    state->target = (uintptr_t)state->ordinal;
    if (runtime->api->selection_is_counted) {
        state->get_device = runtime_function(runtime, runtime->api->get_function);
        state->release = query_function_with(runtime->target, ROLE_RELEASE);
    }
    /* Always take a reference, so that the device stays open when another state is freed. */
    return state->get_device ? select_counted(state, true) : visshim_state_bind(state);
}

/* For the driver API. A static or shared CUDA runtime uses the same primary context. */
static int take_primary_context(visshim_state *state, const struct runtime_handle *runtime)
{
    const struct context_calls *calls = runtime->api->contexts;
    int (*retain)(uintptr_t *, int) = runtime_function(runtime, calls->primary_retain);

    state->select_name = calls->set_current;
    state->select = runtime_function(runtime, state->select_name);
    state->release = runtime_function(runtime, calls->primary_release);
    if (!retain || !state->select)
        return -ELIBBAD;

    struct call_result returned = {retain(&state->target, state->ordinal), calls->primary_retain};
    if (returned.error)
        return session_fail(state->session, state->logical, returned);
    state->references = 1;
    return visshim_state_bind(state);
}

int visshim_state_new(visshim_state **state, visshim_platform *platform, int index)
{
    if (!state)
        return -EINVAL;
    *state = NULL;

    int count = visshim_device_count(platform);
    if (count <= 0)
        return count < 0 ? count : -ENODEV;

    struct session *session = session_of(platform);
    if (index < -1 || index >= count) {
        session_note_bad_index(session, __func__, index);
        return -EINVAL;
    }

    visshim_state *made = calloc(1, sizeof(*made));
    if (!made)
        return -ENOMEM;
    made->session = session;
    made->logical = index < 0 ? 0 : index;
    made->ordinal = numbering_to_ordinal(&session->numbering, made->logical);

    int status = 0;
    if (session->runtime.api->set_function)
        status = take_device(made, &session->runtime);
    else if (!session->runtime.api->handles)
        status = take_primary_context(made, &session->runtime);
    if (status < 0)
        visshim_state_free(made);
    else
        *state = made;
    return status;
}

void visshim_state_free(visshim_state *state)
{
    if (!state)
        return;
    for (unsigned long left = state->references; state->release && left > 0; left--)
        if (state->release(state->ordinal) != 0)
            break;
    free(state);
}

int visshim_state_index(const visshim_state *state)
{
    return state ? state->logical : -EINVAL;
}

int visshim_state_ordinal(const visshim_state *state)
{
    return state ? state->ordinal : -EINVAL;
}
