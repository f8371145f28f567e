/*
 * The loader has two locks. dlopen() holds one while it runs constructors, so during its load
 * callback no object comes or goes. dl_iterate_phdr() takes the other, which any thread may hold
 * for good, and which a fork leaves locked. So the shim holds that one only for a moment.
 */
#include "shim/startup/startup.h"

/* A snapshot of the loader's list, which grows only at the end. */
struct list_state {
    unsigned long long adds;
    unsigned long long removals;
    const struct link_map *tail; /* It may have been freed since, so it is only compared. */
};

/* The list_state at the last scan. */
static _Atomic unsigned long long seen_adds;
static unsigned long long seen_removals;
static const struct link_map *seen_tail;

static void note_seen(const struct list_state *list)
{
    seen_removals = list->removals;
    seen_tail = list->tail;
    seen_adds = list->adds;
}

static bool is_loaded(const struct library *library, const struct objects *objects)
{
    FOR_EACH_OBJECT (object, objects)
        if (object->base == library->object.base && hooks_are_installed(library, object))
            return true;
    return false;
}

/* Forgets the runtimes that are gone, and hooks those among the last @p added objects. */
static void update_libraries(unsigned long long added)
{
    KEEP_ERRNO;
    SCRATCH_ARENA(arena);
    struct objects objects = objects_list(&arena);

    if (objects.count) {
        FOR_EACH_LIBRARY (library)
            if (!is_loaded(library, &objects))
                start_forget(library);
        install_hooks(&objects, added < objects.count ? objects.count - added : 0);
    }
}

struct start_up {
    const struct redirect *callback;
    size_t count;
    bool has_runtime;
};

/* The first object is the program. A runtime linked into that counts as part of it. */
static int examine_at_start(struct dl_phdr_info *info, size_t size, void *context)
{
    struct start_up *start_up = context;
    struct object object;
    bool has_symbols = object_from_info(&object, info);

    (void)size;
    if (!start_up->count++) {
        link_map_start(&object);
        if (has_symbols &&
            object_find_function(&object, symbol_key(start_up->callback->name), NULL))
            patch_redirect(&object, start_up->callback, 1, &(struct objects){&object, 0});
    } else if (has_symbols && !start_up->has_runtime) {
        start_up->has_runtime = recognise_next(&object, NULL);
    }
    return 0;
}

/* No dlopen() keeps the list from changing here, so this runs under dl_iterate_phdr()'s lock. */
static int scan_start_up(struct dl_phdr_info *head, size_t size, void *callback)
{
    struct start_up start_up = {.callback = callback};

    (void)size;
    dl_iterate_phdr(examine_at_start, &start_up);
    if (start_up.has_runtime)
        update_libraries(start_up.count);
    note_seen(&(struct list_state){head->dlpi_adds, head->dlpi_subs, link_map_tail(NULL)});
    return 1;
}

void scan_at_start(const struct redirect *callback)
{
    dl_iterate_phdr(scan_start_up, (void *)callback);
}

struct load {
    const void *caller;
    struct list_state list;
    unsigned long long added; /* 0 unless the caller is in one of the new objects. */
};

/*
 * An object that the process started with is initialised under no lock, while another thread's
 * dlopen() may have listed objects that it has not yet relocated. Its callback must do nothing.
 */
static int look_at_list(struct dl_phdr_info *head, size_t size, void *context)
{
    struct load *load = context;
    unsigned long long added = head->dlpi_adds - seen_adds;

    (void)size;
    if (!added)
        return 1;
    load->list = (struct list_state){head->dlpi_adds, head->dlpi_subs, link_map_tail(load->caller)};

    const struct link_map *map = load->list.tail;
    unsigned long long passed = 0;
    for (; map && passed < added && !link_map_initialises_at(map, load->caller); passed++)
        map = map->l_prev;
    if (!load->list.tail || (map && passed < added))
        load->added = added;
    return 1;
}

static bool has_something_to_hook(const struct load *load)
{
    const struct link_map *map = load->list.tail;
    struct object object;

    for (unsigned long long i = 0; map && i < load->added; i++, map = map->l_prev)
        if (object_from_link_map(&object, map) &&
            (recognise_next(&object, NULL) ||
             (libraries_used && may_have_framework_calls(&object))))
            return true;
    return !load->list.tail;
}

void scan_after_load(const void *caller)
{
    struct load load = {.caller = caller};

    dl_iterate_phdr(look_at_list, &load);
    if (!load.added)
        return;
    if (has_something_to_hook(&load) || (load.list.removals != seen_removals && library_next(NULL)))
        update_libraries(load.added);
    note_seen(&load.list);
}

static void report_unhooked(const struct link_map *map, const char *cause)
{
    struct object object;

    for (; map; map = map->l_next)
        if (map->l_name && *map->l_name && object_from_link_map(&object, map) &&
            recognise_next(&object, NULL) && !library_of(&object))
            report_not_hooked(object.path, cause);
}

void scan_at_exit(void)
{
    const struct link_map *head;

    if (!link_map_is_stable())
        return;
    if (link_map_tail(NULL) != seen_tail && libraries_used < LIBRARY_LIMIT)
        report_unhooked(link_map_head(0), "it was loaded without the usual start-up code");
    for (size_t i = 1; (head = link_map_head(i)); i++)
        report_unhooked(head, "it was loaded with dlmopen");
}
