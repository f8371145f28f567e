/* Where a hook's stub sends the calls of a thread that is ready for them. */
#pragma once

/* The offset from `cells[NEEDS_MASK]` to `quick`, in struct thread_library. */
#define CELL_TO_QUICK (-8)

/* Values of hook_xsave. With XSAVE_TRACKED, xgetbv tells which vector registers are in use. */
#define XSAVE_ABSENT 1
#define XSAVE_PRESENT 2
#define XSAVE_TRACKED 3

#define GATE_LIMIT 6
#define GATE_SIZE 32

#ifndef __ASSEMBLER__

#include "shim/runtime/runtime.h"

/* Entry points in assembly, which expect the hook in a scratch register. */

/** Calls call_enter(), and preserves every argument register, vector registers included. */
extern const char enter_keeping_all[];
/** As enter_keeping_all, for a function that takes only integers and pointers. */
extern const char enter_keeping_integers[];
/** Calls intercept_plain(), and adds the hook and the return address's slot as arguments. */
extern const char enter_plainly[];
/** For set-device: jumps to the real function for a `quick` device, else to intercept_switch(). */
extern const char enter_selecting[];
/** Lets intercept_switch() fall back to enter_keeping_integers, with the hook as an argument. */
int enter_with_hook(int logical, struct hook *hook);
/** Gate N jumps to the real function if argument N is below `hook->count`, else to call_enter(). */
extern const char hook_gates[GATE_LIMIT][GATE_SIZE];

/**
 * The slow path of every stub. Returns the address to jump to with the arguments in @p registers;
 * or 0, to return `registers[0]` to the caller.
 */
uintptr_t call_enter(struct hook *hook, uintptr_t *registers, const uintptr_t *stack,
                     const void *const *return_slot);

/** As hook_new(), for a hook that enters call_enter() on every call. */
struct hook *route_new(struct library *library, uintptr_t real, const char *name);

/** Stores the registry's row @p function in the hook, and returns @p function. */
const struct function *route_classify(struct hook *hook, const struct function *function);

static inline enum need route_need(const struct call *call)
{
    switch (call->function->role) {
    case ROLE_USES:
        return call->function->opens_device || !call->api->only_marked_calls_open ? NEEDS_OPENING
                                                                                  : NEEDS_DEVICE;
    case ROLE_GET_DEVICE:
    case ROLE_GET_CONTEXT:
        return NEEDS_ANSWER;
    case ROLE_CHECK_CONTEXT:
        return NEEDS_CONTEXT;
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

/** Gives the hook its fastest correct target, for threads whose @p cell equals the epoch. */
void route_open(const struct call *call, const uint32_t *cell);

/** Sends calls straight to the real function: this thread's now, others' after their next call. */
void route_past(struct hook *hook);

/** Replaces the address at @p function, which a lookup of @p name has just given, with a stub. */
void lookup_wrap(const char *name, uintptr_t *function);

/* intercept.c */

/** The program's arguments, where its call left them. */
struct frame {
    uintptr_t *registers;
    const uintptr_t *stack;
};

/** Whether the runtime or the shim made the call. Those use real ordinals, and need no binding. */
static inline bool call_is_internal(const struct hook *hook, const void *const *return_slot)
{
    return thread_is_inside(return_slot) || !hook->library || library_at((uintptr_t)*return_slot);
}

static inline struct call call_of(struct hook *hook, const void *caller)
{
    struct library *library = hook->library;

    return (struct call){
        .hook = hook,
        .library = library,
        .api = library->api,
        .function = hook->function,
        .state = library->state,
        .caller = caller,
    };
}

/** Calls the real function with the arguments as they are. */
intptr_t invoke_as_given(const struct call *call, const struct frame *frame);

/** Calls the real function of a started library, translates its ordinals, and notes the result. */
intptr_t intercept(const struct call *call, const struct frame *frame);

/**
 * As intercept(), but called straight from the stub, for a plain function: see note_if_plain() in
 * route.c. A translated call takes 27 ns this way and 93 ns through call_enter(), on a 2 GHz Xeon.
 */
intptr_t intercept_plain(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3, uintptr_t a4,
                         uintptr_t a5, struct hook *hook, const void *const *return_slot);

/**
 * The fast path for a set-device between a device that the thread has opened and one that it has
 * not, as a guard makes around each operation on `cuda:1`. A new device goes on to call_enter().
 */
int intercept_switch(int logical, struct hook *hook);

#endif
