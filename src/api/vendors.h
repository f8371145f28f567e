/* Reading what a caller names. Each returns 0, or the errno that visshim.h gives for it. */
#pragma once

#include "core/mask/mask.h"
#include "registry/registry.h"

int vendors_look_up(const char *name, const struct vendor **vendor);
int mask_accept(struct arena *arena, const struct vendor *vendor, const char *text,
                struct mask *mask);
