/* Pointing a runtime's own `getenv` and `environ` slots at its view. */
#pragma once

#include "shim/runtime/library.h"

/** What a slot of @p library for the symbol @p name is to hold instead; 0 for most names. */
uintptr_t getenv_stand_in(struct library *library, const char *name);
