#include "shim/loader/objects.h"

static int add_one(struct dl_phdr_info *info, size_t size, void *context)
{
    struct objects *objects = context;

    (void)size;
    if (objects->all && !object_from_info(&objects->all[objects->count], info))
        objects->all[objects->count].symbols = NULL;
    objects->count++;
    return 0;
}

struct objects objects_list(struct arena *arena)
{
    struct objects counted = {0};

    dl_iterate_phdr(add_one, &counted);

    struct objects objects = {.all = arena_alloc(arena, counted.count * sizeof *objects.all)};
    if (objects.all)
        dl_iterate_phdr(add_one, &objects);
    return objects;
}

const struct object *objects_find(const struct objects *objects, const char *name)
{
    struct symbol_key key = symbol_key(name);

    FOR_EACH_OBJECT (object, objects, 0)
        if (object_find_function(object, key, NULL))
            return object;
    return NULL;
}
