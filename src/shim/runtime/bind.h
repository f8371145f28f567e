/* Carrying out core/bind/binding.h's decisions, and learning from a thread's own selections. */
#pragma once

#include "shim/runtime/runtime.h"
#include "shim/runtime/thread.h"

/** Before any call into a library whose runtime is known. */
void bind_note_caller(struct runtime *runtime);

/**
 * Readies this thread for a call that asks for or uses its device. Returns 0, or the error with
 * which the call must fail. A get-device may leave the thread BINDING_DEFERRED, and is then to be
 * answered with the binding's `logical`.
 */
int bind_thread(const struct call *call, enum need need);

/** This thread's set-device for @p logical has succeeded. */
void bind_note_selection(const struct call *call, int logical);

/** A call has succeeded that may have given this thread another context, or none. */
void bind_note_context(const struct call *call);

/** The runtime has told this thread whether @p logical has an active primary context. */
void bind_note_question(const struct call *call, int logical, bool is_active);

/** A release or reset of @p logical has succeeded. */
void bind_note_release(const struct call *call, int logical);

/** After a ROLE_PREFER call that succeeded, with the first of its devices. */
void bind_note_preference(const struct call *call, int logical);
