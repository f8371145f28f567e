/* The slow path: call_enter() handles every call that a stub cannot pass straight on. */
#include "shim/dispatch/route.h"
#include "shim/dispatch/translate.h"

/* What call_enter() does next: jump to the real function, or return `registers[0]`. */
enum outcome {
    JUMP,
    RETURN,
};

static enum outcome return_value(const struct frame *frame, intptr_t result)
{
    frame->registers[0] = (uintptr_t)result;
    return RETURN;
}

static enum outcome fail_call(const struct call *call, const struct frame *frame, int error)
{
    if (translate_returns_ordinal(call->function))
        return return_value(frame, -1);
    /* Many programs use the count without looking at the error. */
    if (call->function->role == ROLE_COUNT && frame->registers[0])
        *(int *)frame->registers[0] = 0;
    return return_value(frame, thread_fail(call->library, error));
}

/* The error with which the shim fails this call before the runtime sees it, or 0. */
static int error_for_no_device(const struct call *call)
{
    const struct numbering *numbering = &call->state->numbering;

    if (numbering->count)
        return 0;
    if (numbering->state == NUMBERING_REFUSED) {
        start_exit_if_refused(call, call->state);
        return call->api->invalid_device;
    }
    if (numbering->state == NUMBERING_TRANSLATED)
        return call->api->no_device;
    return call->function->role == ROLE_USES && call->api->crashes_without_device &&
                   settings_may_act(&call->state->plan->settings)
               ? call->api->no_device
               : 0;
}

/* Answers a get-device with @p logical, for a thread that is not yet bound to that device. */
static enum outcome answer_before_binding(const struct call *call, const struct frame *frame,
                                          int logical)
{
    int *answer = (int *)frame->registers[0];

    if (!answer)
        return JUMP;
    /* cuCtxGetDevice_v2() may name a context. Try the real call, and answer only if it fails. */
    if (call->function->role != ROLE_GET_CONTEXT || (int)intercept(call, frame) != 0)
        *answer = logical;
    return return_value(frame, 0);
}

static inline struct readiness make_ready(const struct call *call, struct thread_library *own,
                                          enum need need)
{
    const struct library_state *state = call->state;
    struct readiness readiness = {.answer = CHOICE_NONE, .lasts = true};

    if (state->runtime->is_inherited)
        explain(call, FINDING_FORKED, 0);
    if (state->numbering.count && need != NEEDS_MASK && need != NEEDS_START)
        return bind_thread(call, own, need);
    if (!state->numbering.count) {
        readiness.error = error_for_no_device(call);
        explain_no_device(call, state->planned);
    }
    if (need == NEEDS_MASK)
        explain_late_mask(call, true);
    return readiness;
}

/* Inlined, since each new thread comes this way once. */
__attribute__((always_inline)) static inline enum outcome enter_started(const struct call *call,
                                                                        const struct frame *frame)
{
    struct thread_library *own = thread_in(call->library);
    enum need need = route_need(call);
    uint32_t *cell = &own->cells[need];
    uint32_t epoch = hook_epoch;

    if (*cell != epoch) {
        struct readiness readiness = make_ready(call, own, need);

        if (readiness.error)
            return fail_call(call, frame, readiness.error);
        if (readiness.answer != CHOICE_NONE)
            return answer_before_binding(call, frame, readiness.answer);
        if (readiness.lasts)
            *cell = epoch;
    }
    if (!route_is_open(call->hook))
        route_open(call, cell);
    return route_is_intercepted(call) ? return_value(frame, intercept(call, frame)) : JUMP;
}

/* An explicit init runs before the shim counts. For other calls, counting starts the runtime. */
static enum outcome enter_unstarted(struct call *call, const struct frame *frame)
{
    struct runtime_plan *planned = start_prepare(call->library);

    if (!planned) {
        start_abandon(call->library, "there was no memory");
        return JUMP;
    }
    bind_note_caller(planned->runtime);
    if (planned->plan.settings.mode == MODE_OFF) {
        plan_release(planned);
        route_past(call->hook);
        return JUMP;
    }
    explain_no_device(call, planned);
    if (call->function->role != ROLE_INIT || findings_refuse(planned->plan.findings)) {
        start_library(call, planned, 0);
        return call->state ? enter_started(call, frame) : JUMP;
    }

    intptr_t result = invoke_as_given(call, frame);
    start_library(call, planned, (int)result);

    int error = call->state ? error_for_no_device(call) : 0;
    return error ? fail_call(call, frame, error) : return_value(frame, result);
}

/* A ROLE_PASSIVE call does not make the shim count, but the runtime may read its mask in it. */
static intptr_t invoke_passive(const struct call *call, const struct frame *frame)
{
    if (call->state)
        return invoke_as_given(call, frame);

    struct runtime_plan *planned = plan_prepare(call->library, LOOK_QUICKLY);
    if (planned)
        bind_note_caller(planned->runtime);
    plan_release(planned);

    intptr_t result = invoke_as_given(call, frame);
    start_note_passive(call);
    return result;
}

static enum outcome enter_last_error(const struct call *call, const struct frame *frame)
{
    struct thread_library *own = thread_in(call->library);
    const struct library_state *state = call->state;
    /* A refused runtime may never have been initialised, and this call would do that. */
    bool is_refused = state && state->numbering.state == NUMBERING_REFUSED;
    int error = is_refused ? 0 : (int)invoke_passive(call, frame);

    if (!error)
        error = own->error;
    if (call->function->role == ROLE_TAKE_ERROR)
        own->error = 0;
    if (state && !is_refused && !own->error) {
        own->cells[NEEDS_LAST_ERROR] = hook_epoch;
        hook_direct(call->hook, &own->cells[NEEDS_LAST_ERROR], call->hook->real);
    }
    return return_value(frame, error);
}

static enum outcome enter_by_role(struct call *call, const struct frame *frame)
{
    switch (call->function->role) {
    case ROLE_INERT:
        if (call->library->is_companion && companion_is_watched(call->api)) {
            int result = 0;

            return companion_enter(call, &result) ? return_value(frame, result) : JUMP;
        }
        route_past(call->hook);
        return JUMP;
    case ROLE_PASSIVE:
        if (!call->state)
            return return_value(frame, invoke_passive(call, frame));
        route_past(call->hook);
        return JUMP;
    case ROLE_LOOKUP: {
        intptr_t result = invoke_passive(call, frame);

        if ((int)result == 0)
            lookup_wrap((const char *)frame->registers[0], (uintptr_t *)frame->registers[1]);
        return return_value(frame, result);
    }
    case ROLE_TAKE_ERROR:
    case ROLE_PEEK_ERROR:
        return enter_last_error(call, frame);
    default:
        return call->state ? enter_started(call, frame) : enter_unstarted(call, frame);
    }
}

static bool library_defines(const void *library, const char *name)
{
    return library_function(library, name) != 0;
}

/* The row that describes @p name in this version of the library. */
static const struct function *library_row(const struct library *library, const char *name)
{
    static const struct function inert = {.role = ROLE_INERT};

    if (library->is_companion)
        return &inert;
    return translate_revision(interface_function(library->api, name), library_defines, library);
}

uintptr_t call_enter(struct hook *hook, uintptr_t *registers, const uintptr_t *stack,
                     const void *const *return_slot)
{
    if (call_is_internal(hook, return_slot))
        return hook->real;

    struct call call = call_of(hook, *return_slot);
    if (call.library->abandoned) {
        route_past(hook);
        return hook->real;
    }
    thread_enter(return_slot);
    if (!call.function)
        call.function = route_classify(hook, library_row(call.library, hook->name));

    enum outcome outcome = enter_by_role(&call, &(struct frame){registers, stack});
    thread_leave();
    return outcome == JUMP ? hook->real : 0;
}
