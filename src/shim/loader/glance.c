#include "shim/loader/glance.h"

#include "shim/loader/signature.h"
#include "shim/loader/startup_objects.h"

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    unsigned long long flags;
    void *start;
    void *end;
    const struct link_map *map;
    void *unwind_table;
    unsigned long long reserved[7];
};

typedef int (*object_finder)(const void *address, struct found_object *found);

static const struct link_map *find_map(const void *address)
{
    static object_finder find;
    static bool is_known;
    struct found_object found;

    if (!is_known)
        find = (object_finder)startup_objects_function("_dl_find_object");
    is_known = true;
    return find && find(address, &found) == 0 ? found.map : NULL;
}

bool glance_finds_no_runtime(const void *caller, unsigned long long added)
{
    const struct link_map *callers = find_map(caller);
    const struct link_map *map = callers;
    bool has_caller = false;

    while (map && map->l_next)
        map = map->l_next;
    for (; added && map && !startup_objects_is_last(map); added--, map = map->l_prev) {
        struct object object;

        if (object_from_link_map(&object, map) && signature_is_unhooked(&object))
            return false;
        has_caller |= map == callers;
    }
    return has_caller;
}
