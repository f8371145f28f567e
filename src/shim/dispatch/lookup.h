/* The functions that a runtime hands out by name, past the loader. */
#pragma once

#include <stdint.h>

/** Replaces the address at @p function, which a lookup of @p name has just given, with a stub. */
void lookup_wrap(const char *name, uintptr_t *function);
