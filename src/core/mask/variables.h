/* The variables that express a list of devices, for a child or in a fix. */
#pragma once

#include "core/mask/layers.h"
#include "util/environment.h"

enum aliases {
    ALIASES_IN_USE, /**< Those that hold a mask; the usual one if none does. */
    ALIASES_ALL,    /**< Also each that cannot overrule a launcher which narrows the usual one. */
    ALIASES_FEWEST, /**< The same, or just one where frameworks raise if two differ. */
};

/** Sets the aliases to @p upper, which counts what the lower mask of @p now leaves. */
void variables_set_upper(struct arena *arena, struct edit **edits, const struct layers *now,
                         const struct mask *upper, enum aliases aliases);

/** Makes the physical @p devices visible, through the layers that are in use @p now. */
void variables_set_devices(struct arena *arena, struct edit **edits, const struct layers *now,
                           const struct mask *devices, enum aliases aliases);

/** Sets the flags that stop Ray from rewriting the vendor's mask. */
void variables_set_ray_flags(struct arena *arena, struct edit **edits, const struct vendor *vendor);
