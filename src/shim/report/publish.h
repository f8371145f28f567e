/*
 * Keeping the process's record (core/record/record.h) up to date. It changes a bounded number of
 * times, and never in a call that a stub passes on. Nothing here changes errno.
 */
#pragma once

#include "core/record/record.h"
#include "shim/runtime/runtime.h"

/** A library has counted its devices, or failed to. This makes the record, if there is none. */
void publish_start(const struct call *call, const struct library_state *state);

/** A library was unloaded, and perhaps with it a runtime. */
void publish_unload(void);

/** The texts of @p finding must last as long as the process. */
void publish_finding(const struct finding *finding);

/** The shim has bound this thread to @p logical. */
void publish_thread(const struct call *call, int logical);

/** The first use of a device that the user did not name. `logical` is CHOICE_NONE for none. */
struct stray {
    int logical;
    struct record_call call;
};

/**
 * This call uses @p logical. If @p may_stray, and the user named another device, it is a stray.
 * Returns the stray once both devices are in use. Its texts last as long as the runtime.
 */
struct stray publish_use(const struct call *call, int logical, bool may_stray);

/** In a forked child, which has no record until it calls a runtime itself. */
void publish_note_fork(void);
