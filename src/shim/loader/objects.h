/* A copy of the loader's list, for a caller under whose feet it cannot change. */
#pragma once

#include "shim/loader/object.h"
#include "util/arena.h"

/** In the loader's order: the program, the preloads, and so on. */
struct objects {
    struct object *all; /**< One that has no symbols has NULL there. */
    size_t count;
};

#define FOR_EACH_OBJECT(item, objects, first)                    \
    for (const struct object *(item) = (objects)->all + (first); \
         (item) < (objects)->all + (objects)->count; (item)++)   \
        if ((item)->symbols)

/** Empty without memory. */
struct objects objects_list(struct arena *arena);

/** The first that defines the function @p name, or NULL. */
const struct object *objects_find(const struct objects *objects, const char *name);
