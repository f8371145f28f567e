/* Where a hook's stub sends the calls of a thread that is ready for them. */
#pragma once

#include "shim/runtime/runtime.h"
#include "shim/runtime/thread.h"

/** Gives the hook its row, and returns that. */
const struct function *route_classify(struct hook *hook, const struct function *function);

static inline enum need route_need(const struct function *function)
{
    switch (function->role) {
    case ROLE_USES:
        return NEEDS_DEVICE;
    case ROLE_GET_DEVICE:
    case ROLE_GET_CONTEXT:
        return function->ordinals[0].carrier == CARRIES_RESULT ? NEEDS_CHOICE : NEEDS_CONTEXT;
    case ROLE_COUNT:
    case ROLE_SET_DEVICE:
    case ROLE_SET_CONTEXT:
    case ROLE_PREFER:
    case ROLE_PUSH:
        return NEEDS_MASK;
    default:
        return NEEDS_START;
    }
}

/** Whether route_open() or route_past() has been called. */
static inline bool route_is_open(const struct hook *hook)
{
    return hook->target != (uintptr_t)enter_keeping_all;
}

/** Whether the shim must make the call itself, because it has work to do afterwards. */
static inline bool route_is_intercepted(const struct call *call)
{
    return call->hook->target != call->hook->real;
}

/** Opens the shortest route that the started library allows, for threads with a current @p cell. */
void route_open(const struct call *call, const uint32_t *cell);

/** Sends this thread's calls, and in time every thread's, straight to the real function. */
void route_past(struct hook *hook);
