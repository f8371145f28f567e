/*
 * A runtime's private view of the environment. It reads its settled mask through its own `getenv`
 * and `environ` slots, so the real environment, which other threads and children share, is not
 * written.
 */
#pragma once

#include "shim/library.h"

/** What a slot of @p library for the symbol @p name is to hold instead; 0 for most names. */
uintptr_t view_stand_in(struct library *library, const char *name);

/** Gives the library the real environment again. */
void view_abandon(struct library *library);
