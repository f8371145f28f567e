/*
 * A library's private view of the environment: the real one, with its plan's edits made. The real
 * one, which other threads and children share, is not written.
 *
 * The caller holds the environment's lock.
 */
#pragma once

#include "shim/runtime/library.h"
#include "util/environment.h"

/** From now on the view has @p edits, which must last until the next call. */
void view_show(struct library *library, const struct edit *edits);

/** Rebuilds the array that the library takes for `environ`, if it reads one. */
void view_refresh(struct library *library);

/** What getenv() gives the library. The value lasts as long as the real one would. */
char *view_get(const struct library *library, const char *name);
