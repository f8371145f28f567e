#include "shim/route.h"

#include "core/translate.h"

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

/* Whether the call itself tells the shim something, whatever its ordinals. */
static bool is_watched(enum role role)
{
    return role == ROLE_COUNT || role == ROLE_SET_DEVICE || role == ROLE_SET_CONTEXT ||
           role == ROLE_RELEASE || role == ROLE_RESET;
}

/* The register that holds the one ordinal which the function takes; -1 if it is not so simple. */
static int only_ordinal(const struct function *function)
{
    int argument = -1;

    for (size_t i = 0; i < LENGTH(function->ordinals); i++) {
        const struct ordinal *ordinal = &function->ordinals[i];

        if (ordinal->carrier == CARRIES_NOTHING || ordinal->carrier == CARRIES_RESULT)
            continue;
        if (ordinal->carrier != CARRIES_VALUE || argument >= 0 || ordinal->argument >= GATE_LIMIT)
            return -1;
        argument = ordinal->argument;
    }
    return argument;
}

static uintptr_t shortest_route(const struct call *call)
{
    const struct function *function = call->function;
    bool is_translated = call->started->numbering.state == NUMBERING_TRANSLATED;
    const char *supervised = translate_is_plain(function) ? enter_plainly : enter_keeping_integers;

    if (is_watched(function->role) || (is_translated && has_ordinals(function)))
        return (uintptr_t)supervised;
    if (!translate_takes_ordinals(function))
        return call->hook->real;

    /* All that is left to do is to explain an ordinal that is out of range. */
    int argument = only_ordinal(function);
    return (uintptr_t)(argument >= 0 ? hook_gates[argument] : supervised);
}

void route_open(const struct call *call, const uint32_t *cell)
{
    call->hook->count = (uint32_t)call->started->numbering.count;
    hook_direct(call->hook, cell, shortest_route(call));
}

void route_past(struct hook *hook)
{
    thread.cell = hook_epoch;
    hook_direct(hook, &thread.cell, hook->real);
}
