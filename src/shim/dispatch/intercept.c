/* Calling the real function for the program, where the shim has work to do before or after it. */
#include <string.h>

#include "shim/dispatch/route.h"
#include "shim/dispatch/translate.h"

typedef intptr_t (*short_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                   uintptr_t);
typedef intptr_t (*long_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                  uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static void copy_arguments(const struct frame *frame, size_t count, uintptr_t *arguments)
{
    memcpy(arguments, frame->registers, REGISTER_ARGUMENTS * sizeof *arguments);
    for (size_t i = REGISTER_ARGUMENTS; count > 6 && i < FUNCTION_ARGUMENT_LIMIT; i++)
        arguments[i] = i < count ? frame->stack[i - REGISTER_ARGUMENTS] : 0;
}

static intptr_t invoke(const struct call *call, size_t count, const uintptr_t *a)
{
    if (count <= 6)
        return ((short_function)call->hook->real)(a[0], a[1], a[2], a[3], a[4], a[5]);
    return ((long_function)call->hook->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                             a[9], a[10], a[11]);
}

intptr_t invoke_as_given(const struct call *call, const struct frame *frame)
{
    uintptr_t arguments[FUNCTION_ARGUMENT_LIMIT];

    copy_arguments(frame, call->function->argument_count, arguments);
    return invoke(call, call->function->argument_count, arguments);
}

static intptr_t invoke_translated(const struct call *call, const struct frame *frame)
{
    const struct numbering *numbering = &call->state->numbering;
    const struct function *function = call->function;
    struct translation translation;

    translation.target = (query_function)call->hook->real;
    copy_arguments(frame, function->argument_count, translation.arguments);
    if (translate_in(&translation, function, numbering) != 0)
        return thread_fail(call->library, call->api->invalid_device);

    intptr_t result = invoke(call, function->argument_count, translation.arguments);
    if (translate_out(&translation, function, numbering, &result) != 0)
        return thread_fail(call->library, call->api->invalid_device);
    return result;
}

static void explain_failure(const struct call *call, const struct frame *frame, int error)
{
    uintptr_t arguments[FUNCTION_ARGUMENT_LIMIT];
    int count = call->state->numbering.count;
    int logical = (int)frame->registers[0];

    if (numbering_explains_no_device(call->state->plan, &call->state->numbering))
        return;
    copy_arguments(frame, call->function->argument_count, arguments);
    if (translate_find_stray(arguments, call->function, count, &logical) ||
        (call->function->role == ROLE_SET_DEVICE && logical < 0 &&
         error == call->api->invalid_device))
        explain(call, FINDING_BAD_ORDINAL, logical);
}

static inline void note_success(const struct call *call, const struct frame *frame)
{
    uintptr_t first = frame->registers[0];

    if (call->function->opens_device && call->function->role != ROLE_USES)
        bind_note_opening(call, (int)frame->registers[call->function->ordinals[0].argument]);
    switch (call->function->role) {
    case ROLE_COUNT:
        if (first && call->state->numbering.state == NUMBERING_TRANSLATED)
            *(int *)first = call->state->numbering.count;
        break;
    case ROLE_SET_DEVICE:
        if ((int)first >= 0)
            bind_note_set(call, (int)first);
        break;
    case ROLE_SET_CONTEXT:
    case ROLE_PUSH:
    case ROLE_POP:
        bind_note_context(call);
        break;
    case ROLE_PREFER:
        if (first && (int)frame->registers[1] > 0)
            bind_note_preference(call, *(const int *)first);
        break;
    case ROLE_RELEASE:
    case ROLE_RESET:
        bind_note_release(call, (int)first);
        break;
    default:
        break;
    }
}

static inline void note_result(const struct call *call, const struct frame *frame, int result)
{
    if (result == 0)
        note_success(call, frame);
    else if (!translate_returns_ordinal(call->function))
        explain_failure(call, frame, result);
}

intptr_t intercept(const struct call *call, const struct frame *frame)
{
    intptr_t result = call->state->numbering.state == NUMBERING_TRANSLATED
                          ? invoke_translated(call, frame)
                          : invoke_as_given(call, frame);
    note_result(call, frame, (int)result);
    return result;
}

/* It is not inlined, so that intercept_plain() usually need not build a struct call. */
__attribute__((noinline)) static void note_plain_result(struct hook *hook, uintptr_t *given,
                                                        int result)
{
    struct call call = call_of(hook, thread.return_address);

    note_result(&call, &(struct frame){given, given + REGISTER_ARGUMENTS}, result);
}

intptr_t intercept_plain(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3, uintptr_t a4,
                         uintptr_t a5, struct hook *hook, const void *const *return_slot)
{
    if (call_is_internal(hook, return_slot))
        return ((short_function)hook->real)(a0, a1, a2, a3, a4, a5);

    /* If the function takes no ordinal, ordinal_argument is -1 and selects the dummy words[0]. */
    uintptr_t words[1 + REGISTER_ARGUMENTS] = {UINTPTR_MAX, a0, a1, a2, a3, a4, a5};
    uintptr_t *a = words + 1;
    uintptr_t *ordinal = a + atomic_load(&hook->ordinal_argument);
    uintptr_t logical = *ordinal;
    const struct library *library = hook->library;
    const struct library_state *state = library->state;

    thread_enter(return_slot);
    *ordinal = (uintptr_t)numbering_to_ordinal(&state->numbering, (int)logical);

    intptr_t result = ((short_function)hook->real)(a[0], a[1], a[2], a[3], a[4], a[5]);
    *ordinal = logical;
    if (hook->gives_ordinal && (int)result == 0 && a[0])
        *(int *)a[0] = numbering_to_result(&state->numbering, *(int *)a[0], 0);
    if ((int)result != 0 || hook->is_watched)
        note_plain_result(hook, a, (int)result);
    thread_leave();
    return result;
}

int intercept_switch(int logical, struct hook *hook)
{
    struct thread_library *own =
        (void *)((char *)hook_cell(hook) - offsetof(struct thread_library, cells[NEEDS_MASK]));

    if (!(own->visited & device_bit(logical)))
        return enter_with_hook(logical, hook);
    thread_switch(own, logical);
    return ((int (*)(int))hook->real)(logical);
}
