/* Turning a thread's calls into events for core/bind/rule.h, and carrying out its decisions. */
#pragma once

#include "shim/runtime/runtime.h"
#include "shim/runtime/thread.h"

/** Before any call into a library whose runtime is known. */
void bind_note_caller(struct runtime *runtime);

struct readiness {
    int error;      /**< The vendor's error with which the call must fail, or 0. */
    int16_t answer; /**< The device that a get-device must give in the runtime's place, if any. */
    bool lasts;     /**< The thread is ready for all calls of this kind, until the epoch changes. */
};

/** Readies this thread for a call that asks for its device, or uses it. */
struct readiness bind_thread(const struct call *call, struct thread_library *library,
                             enum need need);

/* Each of these follows a call that has succeeded. None changes errno. */

void bind_note_set(const struct call *call, int logical);

/** The call may have given this thread another context, or none. */
void bind_note_context(const struct call *call);

/** For ROLE_PREFER, with the first of its devices. */
void bind_note_preference(const struct call *call, int logical);

/** The call has opened @p logical, whichever device the thread is on. */
void bind_note_opening(const struct call *call, int logical);

/** A release or a reset. */
void bind_note_release(const struct call *call, int logical);

/** A framework's function, such as torch.cuda.set_device(), has selected this thread's device. */
void bind_note_selection(void);
