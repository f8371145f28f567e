/* Reading the loader's list of objects through DT_DEBUG, as a debugger does. See loaded.h. */
#include "elf/loaded.h"

/* glibc's struct r_debug_extended and struct dl_find_object, which older headers lack. */
struct debug_namespace {
    struct r_debug debug;
    const struct debug_namespace *next;
};

struct found_object {
    unsigned long long flags;
    void *start;
    void *end;
    const struct link_map *map;
    void *unwind_table;
    unsigned long long reserved[7];
};

static const struct debug_namespace *first_namespace;

void link_map_start(const struct object *program)
{
    first_namespace = (const void *)object_tag(program, DT_DEBUG);
}

const struct link_map *link_map_head(size_t namespace_index)
{
    const struct debug_namespace *space = first_namespace;

    for (; space && namespace_index; namespace_index--)
        space = space->debug.r_version >= 2 ? space->next : NULL;
    return space ? space->debug.r_map : NULL;
}

/*
 * Finds a symbol that only a newer glibc has. Importing it would cost every process a lookup. The
 * search ends at the object that defines @p last, which is libc or the loader. The objects up to
 * that one are never unloaded, so they are safe to read without a lock.
 */
static uintptr_t find_in_libc(const char *name, const char *last)
{
    struct symbol_key key = symbol_key(name);
    struct symbol_key last_key = symbol_key(last);
    struct object object;

    for (const struct link_map *map = link_map_head(0); map; map = map->l_next) {
        if (!object_from_link_map(&object, map))
            continue;

        const ElfW(Sym) *symbol = object_find_symbol(&object, key, NULL);
        if (symbol)
            return symbol_address(&object, symbol);
        if (object_find_symbol(&object, last_key, NULL))
            break;
    }
    return 0;
}

const struct link_map *link_map_tail(const void *near)
{
    static int (*find)(const void *address, struct found_object *found);
    static bool is_known;
    struct found_object found;

    if (near && !is_known) {
        find = (__typeof__(find))find_in_libc("_dl_find_object", "__tls_get_addr");
        is_known = true;
    }

    const struct link_map *map =
        near && find && find(near, &found) == 0 ? found.map : link_map_head(0);
    while (map && map->l_next)
        map = map->l_next;
    return map;
}

bool link_map_initialises_at(const struct link_map *map, const void *address)
{
    const uintptr_t longest_init = 256;
    const struct object object = {.dynamic = map->l_ld};
    uintptr_t init = object_tag(&object, DT_INIT);

    return init && (uintptr_t)address - map->l_addr - init < longest_init;
}

/* glibc exports its count of threads, __nptl_nthreads, for debuggers. */
bool link_map_is_stable(void)
{
    const unsigned *threads = (const void *)find_in_libc("__nptl_nthreads", "__libc_start_main");

    return threads && __atomic_load_n(threads, __ATOMIC_ACQUIRE) == 1;
}
