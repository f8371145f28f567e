#pragma once

#include "core/mask.h"
#include "registry/registry.h"

/** Reads a caller's @p text, for @p vendor or NULL. Returns what visshim_mask_parse() does. */
int mask_accept(struct arena *arena, const struct vendor *vendor, const char *text,
                struct mask *mask);
