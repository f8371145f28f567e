/*
 * Functions of frameworks that the shim hooks, because their calls to the runtime do not tell a
 * selection from a guard. PyTorch asks for its device as it starts, and torch.cuda.set_device(1)
 * makes no set-device at all if the thread is on device 1 already.
 */
#pragma once

#include <stdbool.h>

enum {
    FRAMEWORK_CALL_COUNT = 10,
};

/** Each takes at most three integers, and returns an integer or nothing. */
struct framework_call {
    char symbol[56];
    /**
     * If this is false, the function marks its caller as a guard. `with torch.cuda.stream(s)`
     * switches devices through set_device(), from a C++ function that has just called one of these.
     */
    bool selects;
};

extern const struct framework_call framework_calls[FRAMEWORK_CALL_COUNT];
