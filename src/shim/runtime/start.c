/* From a library's first call until it has counted its devices. See runtime.h. */
#include <string.h>
#include <unistd.h>

#include "shim/runtime/runtime.h"

struct runtime_plan *start_prepare(struct library *library)
{
    struct runtime_plan *planned = plan_prepare(library, LOOK_CLOSELY);

    if (!planned || !planned->plan.needs_uuids)
        return planned;
    uuids_learn(library, planned);
    plan_release(planned);
    return plan_prepare(library, LOOK_CLOSELY);
}

static void note_initialiser(struct runtime *runtime, const struct call *call)
{
    HOLD_LOCK;
    if (runtime->initialiser)
        return;
    strncpy(runtime->initialising_function, call->hook->name, FUNCTION_NAME_SIZE - 1);
    runtime->initialiser = call->caller;
}

void start_note_passive(const struct call *call)
{
    struct runtime *runtime = call->library->runtime;

    if (runtime && runtime->last_read)
        note_initialiser(runtime, call);
}

static struct count_result count_devices(const struct call *call, int init_error)
{
    const struct interface *api = call->api;
    struct count_result answer = {.api = api, .function = call->hook->name, .error = init_error};

    if (!init_error || init_error == api->already_initialised) {
        answer.function = api->count_function;
        answer.error = query_count(library_target(call->library), &answer.count);
    }
    return answer;
}

static void state_free(const struct library_state *state)
{
    plan_release(state->planned);
    arena_free(state->arena);
}

/* Takes over the reference to @p planned. NULL without memory. */
static struct library_state *state_new(const struct call *call, struct runtime_plan *planned,
                                       const struct count_result *answer)
{
    struct arena arena = {0};
    struct library_state *state = arena_alloc(&arena, sizeof *state);

    if (!state) {
        plan_release(planned);
        return NULL;
    }
    state->runtime = planned->runtime;
    state->planned = planned;
    state->plan = &planned->plan;
    state->calls = device_find_calls(call->library);
    numbering_make(&arena, state->plan, answer, &state->numbering);
    state->chooser =
        chooser_make(&arena, state->plan, state->numbering.count, &state->numbering.findings);
    state->arena = arena;

    HOLD_LOCK;
    if (call->api->selection_is_counted && !state->runtime->devices)
        state->runtime->devices =
            arena_alloc(&lasting, MASK_ENTRY_LIMIT * sizeof(struct runtime_device));
    if (!arena.failed)
        return state;
    state_free(state);
    return NULL;
}

static bool is_from_api(const struct call *call)
{
    SCRATCH_ARENA(arena);
    const char *file = mapping_file_at(&arena, call->caller);

    return file && strstr(file, "/libvisshim-api.so");
}

void start_exit_if_refused(const struct call *call, const struct library_state *state)
{
    const struct settings *settings = &state->plan->settings;

    if (state->numbering.state != NUMBERING_REFUSED || !settings->exits_on_refusal ||
        is_from_api(call))
        return;
    /* The lock keeps a second thread from ending the process before the first has printed why. */
    environ_lock();
    report_findings(settings, state->numbering.findings);
    report_log(settings, LOG_WARN,
               "this process ends with status %d. With VISSHIM_REFUSAL=fail it would go on, and "
               "its calls would fail",
               STATUS_REFUSED);
    /* This avoids exit(), whose handlers would run here, while the caller may hold their locks. */
    _exit(STATUS_REFUSED);
}

void start_library(struct call *call, struct runtime_plan *planned, int init_error)
{
    KEEP_ERRNO;
    const struct interface *api = call->api;
    struct library *library = call->library;
    bool is_refused = findings_refuse(planned->plan.findings);
    struct count_result answer =
        is_refused ? (struct count_result){.api = api} : count_devices(call, init_error);
    /* The program has not initialised the runtime yet. Level Zero's error is then "no device". */
    bool is_early = !init_error && answer.error && answer.error == api->not_initialised;
    /* The driver may still start later, or get another mask, so the next call counts again. */
    bool will_retry = !count_is_valid(&answer) || (answer.error && api->init_is_retried);
    int failure = answer.error ? answer.error : -1;

    if (is_early || (will_retry && atomic_exchange(&library->failure, failure) == failure)) {
        plan_release(planned);
        return;
    }
    if (!will_retry) {
        planned = plan_conclude(library, planned, is_refused || !answer.error);
        note_initialiser(planned->runtime, call);
    }
    answer.is_hooked = true;
    answer.missed_view = !planned->runtime->last_read && !library->reads_environ;
    FOR_EACH_LIBRARY (other)
        answer.has_driver |= other->api == planned->plan.inputs.vendor->apis[0];

    const struct library_state *state = state_new(call, planned, &answer);
    if (!state)
        return;
    start_exit_if_refused(call, state);
    /* Publish before storing the state, after which another thread may record a device's use. */
    publish_start(call, state);
    if (will_retry) {
        report_findings(&state->plan->settings, state->numbering.findings);
    } else if (atomic_compare_exchange_strong(&library->state, &call->state, state)) {
        call->state = state;
        explain_start(call, planned->reason);
        return;
    }
    state_free(state);
}

void start_forget(struct library *library)
{
    const struct library_state *state = library->state;

    library_remove(library);
    plan_forget(library);
    if (state)
        state_free(state);
}

void start_abandon(struct library *library, const char *cause)
{
    if (atomic_exchange(&library->abandoned, true))
        return;
    HOLD_LOCK;
    view_show(library, NULL);
    report_not_hooked(library->object.path, cause);
}
