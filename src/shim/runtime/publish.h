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

/** False once a runtime has RECORD_THREAD_LIMIT threads, so that later ones take no lock. */
extern _Atomic bool publish_has_room_for_threads;

/** The shim has bound the thread @p thread_id to @p logical. */
void publish_thread(const struct call *call, int thread_id, int logical);

/** This call uses @p logical. */
void publish_use(const struct call *call, int logical);

/** In a forked child, which has no record until it calls a runtime itself. */
void publish_note_fork(void);
