/* Recognising a runtime by the functions that it defines. Wheels and vendors change file names. */
#pragma once

#include "registry/registry.h"
#include "shim/loader/object.h"

/** Start from `{0}`. */
struct sighting {
    const struct api *api;
    const ElfW(Sym) * symbol; /**< The function that gave it away. */
    bool is_companion;
    size_t position;
};

/** Finds the next interface that the object offers and that is not hooked; companions come last. */
bool sign_find(const struct object *object, struct sighting *sighting);

static inline bool sign_is_unhooked_runtime(const struct object *object)
{
    return sign_find(object, &(struct sighting){0});
}
