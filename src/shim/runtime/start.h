/*
 * From a library's first call to a library that has counted its devices.
 *
 * No lock is held while the runtime is called. Threads that race each work out the answer in memory
 * of their own, and the first to publish it wins.
 */
#pragma once

#include "shim/runtime/plan.h"

/** As plan_prepare(), before a call that will start the runtime. It may have to learn UUIDs. */
struct runtime_plan *start_prepare(struct library *library);

/** After a call that should start nothing, such as a version query, but may have done so. */
void start_note_passive(const struct call *call);

/**
 * Counts the devices and fixes the mask; sets `call->state` unless the runtime is broken or not yet
 * initialised. @p init_error is the result of the initialisation that was just called, or 0. Drops
 * the reference to @p planned.
 */
void start_library(struct call *call, struct runtime_plan *planned, int init_error);

/**
 * Ends the process if @p state is refused, because frameworks take a failed call for "no GPU" and
 * go on with the CPU. Returns under VISSHIM_REFUSAL=fail, and if visshim's own API made the call.
 */
void start_exit_if_refused(const struct call *call, const struct library_state *state);

/** Reports `devices-hidden` if the call needs a device and the mask of @p planned names none. */
void start_explain_no_device(const struct call *call, const struct runtime_plan *planned);

/** Removes a library that was unloaded. */
void start_forget(struct library *library);

/** Lets all of the library's calls through untouched from now on, and reports @p cause. */
void start_abandon(struct library *library, const char *cause);
