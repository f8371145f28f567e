/* The shim's own calls to a runtime, which read or set a thread's device. */
#pragma once

#include "shim/runtime/runtime.h"

struct own_calls device_find_calls(const struct library *library);

/** The logical device on which the runtime has this thread, or CHOICE_NONE, or BIND_HIDDEN. */
int device_ask(const struct call *call);

/** Whether a program can close a device, after which only opening it again would do. */
static inline bool device_can_close(const struct interface *api)
{
    return api->contexts || api->selection_is_counted;
}

/** Whether binding a thread to @p logical would only join what the program has set up there. */
bool device_is_open(const struct call *call, int logical);

/** Binds this thread. Returns 0 or the vendor's error. */
int device_set(const struct call *call, int logical);

/** The program has set @p logical; by a call that takes a reference if @p is_counted. */
void device_note_set(const struct call *call, int logical, bool is_counted);

/**
 * The program has released or reset @p logical with this call. If it no longer holds the device,
 * drops the references that binding took, and returns true.
 */
bool device_note_release(const struct call *call, int logical);
