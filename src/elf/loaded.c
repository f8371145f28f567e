#include "elf/loaded.h"

#include <string.h>

#include "util/kernel.h"

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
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

    dl_iterate_phdr(add_object, &counted);

    struct objects objects = {.all = arena_alloc(arena, counted.count * sizeof *objects.all)};
    if (objects.all)
        dl_iterate_phdr(add_object, &objects);
    return objects;
}

const struct object *objects_find(const struct objects *objects, const char *name)
{
    struct symbol_key key = symbol_key(name);

    FOR_EACH_OBJECT (object, objects)
        if (object_find_function(object, key, NULL))
            return object;
    return NULL;
}

uintptr_t objects_address(const struct objects *objects, const char *name)
{
    const struct object *owner = objects_find(objects, name);

    return owner ? symbol_address(owner, object_find_function(owner, symbol_key(name), NULL)) : 0;
}

/* This avoids strtoul(), which would take 15,000 of the 120,000 instructions to hook a runtime. */
static uintptr_t read_hexadecimal(const char **text)
{
    uintptr_t number = 0;

    for (; **text >= '0'; ++*text)
        number = number * 16 + (uintptr_t)(**text >= 'a' ? **text - 'a' + 10 : **text - '0');
    return number;
}

/* A line of /proc/self/maps begins like "7f3c1a000000-7f3c1a022000 r-xp". */
static bool line_covers(const char *line, const void *address)
{
    return read_hexadecimal(&line) <= (uintptr_t)address && *line++ == '-' &&
           (uintptr_t)address < read_hexadecimal(&line);
}

const char *mapping_file_at(struct arena *arena, const void *address)
{
    const char *line = line_search(arena, "/proc/self/maps", line_covers, address);

    return line ? strchr(line, '/') : NULL;
}
