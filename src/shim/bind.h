/* Keeping each thread on the chosen device, unless it has selected one itself. */
#pragma once

#include "shim/runtime.h"
#include "shim/thread.h"

/**
 * Readies this thread for a call with NEEDS_CHOICE or NEEDS_DEVICE. Returns 0, or the error with
 * which the call must fail. A get-device may leave the thread THREAD_DEFERRED, and is then to be
 * answered with the binding's `logical`.
 */
int bind_thread(const struct call *call, enum need need);

/** Whether another selection of @p logical by this thread would change nothing. */
static inline bool bind_has_selected(const struct library *library, int logical)
{
    const struct binding *binding = thread_binding(library);
    const struct interface *api = library->api;

    return binding->state == THREAD_SELECTED && binding->logical == logical &&
           !api->selection_is_counted;
}

/** This thread's set-device for @p logical has succeeded. */
void bind_note_selection(const struct call *call, int logical);

/** A call has succeeded that may have given this thread another context, or none. */
void bind_note_context(const struct call *call);

/** A release or reset of @p logical has succeeded. */
void bind_note_release(const struct call *call, int logical);
