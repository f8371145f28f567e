#include "shim/dispatch/route.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "shim/dispatch/translate.h"

_Static_assert(offsetof(struct thread_library, cells[NEEDS_MASK]) + CELL_TO_QUICK ==
                   offsetof(struct thread_library, quick),
               "enter_selecting relies on this layout");

/* Read by enter_keeping_all on x86-64. */
_Atomic int hook_xsave;

static void detect_xsave(void)
{
#ifdef __x86_64__
    const unsigned state_leaf = 0xd;
    const unsigned has_xgetbv_1 = 1U << 2;
    unsigned eax, ebx, ecx, edx;

    if (hook_xsave)
        return;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE)) {
        hook_xsave = XSAVE_ABSENT;
        return;
    }
    __cpuid_count(state_leaf, 1, eax, ebx, ecx, edx);
    hook_xsave = eax & has_xgetbv_1 ? XSAVE_TRACKED : XSAVE_PRESENT;
#endif
}

struct hook *route_new(struct library *library, uintptr_t real, const char *name)
{
    detect_xsave();
    return hook_new(library, real, name, (uintptr_t)enter_keeping_all);
}

static bool has_ordinals(const struct function *function)
{
    return function->ordinals[0].carrier != CARRIES_NOTHING;
}

const struct function *route_classify(struct hook *hook, const struct function *function)
{
    bool has_any_signature =
        !has_ordinals(function) && (function->role == ROLE_USES || function->role == ROLE_QUERY ||
                                    function->role == ROLE_INERT);

    hook->function = function;
    if (!has_any_signature)
        hook->miss = (uintptr_t)enter_keeping_integers;
    return function;
}

/* Whether the shim must see the call's result even when it translates no ordinal. */
static bool is_watched(const struct function *function)
{
    enum role role = function->role;

    if (function->opens_device && role != ROLE_USES)
        return true;
    return role == ROLE_SET_DEVICE || role == ROLE_SET_CONTEXT || role == ROLE_PREFER ||
           role == ROLE_PUSH || role == ROLE_POP || role == ROLE_RELEASE || role == ROLE_RESET;
}

/*
 * A function is plain if it has at most six arguments, takes at most one ordinal, by value, and
 * gives one only through its first argument. Stores which in the hook. Returns false if not plain.
 */
static bool note_if_plain(struct hook *hook, const struct function *function)
{
    int8_t argument = -1;
    bool gives = false;

    for (size_t i = 0; i < LENGTH(function->ordinals); i++) {
        const struct ordinal *ordinal = &function->ordinals[i];

        if (ordinal->carrier == CARRIES_RESULT && ordinal->argument == 0)
            gives = true;
        else if (ordinal->carrier == CARRIES_VALUE && argument < 0)
            argument = (int8_t)ordinal->argument;
        else if (ordinal->carrier != CARRIES_NOTHING)
            return false;
    }
    hook->ordinal_argument = argument;
    hook->gives_ordinal = gives;
    hook->is_watched = is_watched(function) || function->role == ROLE_COUNT;
    return function->argument_count <= GATE_LIMIT;
}

static uintptr_t shortest_route(const struct call *call)
{
    const struct function *function = call->function;
    bool is_translated = call->state->numbering.state == NUMBERING_TRANSLATED;
    bool needs_interception =
        is_watched(function) ||
        (is_translated && (has_ordinals(function) || function->role == ROLE_COUNT));

    if (call->hook->real == call->state->calls.set_device && !is_translated &&
        !call->api->selection_is_counted)
        return (uintptr_t)enter_selecting;
    if (!needs_interception && !translate_takes_ordinals(function))
        return call->hook->real;
    if (!note_if_plain(call->hook, function))
        return (uintptr_t)enter_keeping_integers;
    if (needs_interception)
        return (uintptr_t)enter_plainly;

    /* The shim only needs to see an ordinal that is out of range, to report `bad-ordinal`. */
    int8_t argument = call->hook->ordinal_argument;
    return (uintptr_t)hook_gates[argument];
}

void route_open(const struct call *call, const uint32_t *cell)
{
    call->hook->count = (uint32_t)call->state->numbering.count;
    hook_direct(call->hook, cell, shortest_route(call));
}

void route_past(struct hook *hook)
{
    thread.cell = hook_epoch;
    hook_direct(hook, &thread.cell, hook->real);
}
