/* The shim's own calls to a runtime, which read or set a thread's device. */
#pragma once

#include "shim/runtime/runtime.h"

struct own_calls device_find_calls(const struct library *library);

/** The runtime's ordinal of this thread's device; -1 if it has none, or the library cannot say. */
int device_ask(const struct call *call);

/** Whether binding a thread to @p logical would only join what the program has set up there. */
bool device_is_alive(const struct call *call, int logical);

/** Binds this thread. Returns 0 or the vendor's error. */
int device_set(const struct call *call, int logical);

/** The program has selected @p logical; @p counted, if it will release that selection. */
void device_note_selection(const struct call *call, int logical, bool counted);

/**
 * The program has released or reset @p logical with this call. If it no longer holds the device,
 * drops the references that binding took, and returns true.
 */
bool device_note_release(const struct call *call, int logical);

/** Whether the program has dropped its last counted selection of @p logical. */
bool device_is_released(const struct call *call, int logical);
