/* The objects that are loaded in this process. */
#pragma once

#include "elf/object.h"
#include "util/arena.h"

/** A copy of the loader's list, in its order: the program, the preloads, and so on. */
struct objects {
    struct object *all; /**< FOR_EACH_OBJECT skips an entry whose `symbols` is NULL. */
    size_t count;
};

#define FOR_EACH_OBJECT(item, objects)                                                        \
    for (struct object * (item) = (objects)->all; (item) < (objects)->all + (objects)->count; \
         (item)++)                                                                            \
        if ((item)->symbols)

/** The caller holds the list still, as dlopen() does for a constructor. Empty without memory. */
struct objects objects_list(struct arena *arena);

/** The part of the list from number @p first on. */
static inline struct objects objects_from(const struct objects *objects, size_t first)
{
    return (struct objects){objects->all + first, objects->count - first};
}

/** The first object that defines the function @p name, or NULL. */
const struct object *objects_find(const struct objects *objects, const char *name);

/** The address of that definition, or 0. */
uintptr_t objects_address(const struct objects *objects, const char *name);

/** The path of the file that is mapped at @p address, or NULL. Unlike dladdr(), it takes no lock.
 */
const char *mapping_file_at(struct arena *arena, const void *address);
