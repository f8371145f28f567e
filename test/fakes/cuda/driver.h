/* Shared by the files of the stand-in driver. */
#pragma once

#include "../machine/machine.h"
#include "cuda_calls.h"
#include "witness.h"

#define INTERNAL __attribute__((visibility("hidden")))

/** Returns from the calling function if @p call gives an error. */
#define TRY(call)            \
    do {                     \
        int error_ = (call); \
        if (error_)          \
            return error_;   \
    } while (0)

/** Defines @p name as a function of its own, with its own address, that returns @p call. */
#define VARIANT(name, parameters, call) \
    int name parameters                 \
    {                                   \
        return call;                    \
    }

/** CUDA_NOT_INITIALISED before a successful cuInit, and in a child forked after one. */
INTERNAL int driver_check(void);

/** The same, then CUDA_INVALID_DEVICE unless @p logical is visible. */
INTERNAL int device_check(int logical);

INTERNAL int device_physical(int logical);

/** The device of the thread's context, or the error of a call that needs one. */
INTERNAL int context_device(int *logical);
