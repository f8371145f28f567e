/*
 * Seeing which devices a program uses, at no cost to a thread that is on one that it has used.
 *
 * The calls that would open a device have a cell of their own, which is closed while the thread is
 * on a device that it has not used. A quick set-device leaves that cell alone, so the devices that
 * the thread may select quickly are split into those that need it as it is (`repeatable`) and those
 * that need it the other way (`withheld`).
 */
#pragma once

#include "shim/runtime/runtime.h"
#include "shim/runtime/thread.h"

/** Whether this ROLE_USES call opens the thread's device. */
static inline bool uses_opens(const struct call *call)
{
    return call->function->opens_device || !call->api->only_marked_calls_open;
}

/** Such a call is about to be made, and the thread is ready for it. */
void uses_note_call(const struct call *call);

/** A call has succeeded that opens @p logical, whichever device the thread is on. */
void uses_note_opened(const struct call *call, int logical);

/** The thread has selected @p logical, and has just been given its `repeatable`. */
void uses_note_selection(const struct call *call, int logical);

/** Readies a thread for a quick selection of @p logical, or returns false. */
static inline bool uses_cross(struct thread_library *own, int logical)
{
    uint64_t withheld = own->withheld;

    if (!own->repeatable || !(withheld >> logical & 1))
        return false;
    own->withheld = own->repeatable;
    own->repeatable = withheld;
    own->use_cell = own->used & withheld ? own->cells[NEEDS_MASK] : 0;
    return true;
}
