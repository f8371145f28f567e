#include "elf/loaded.h"
#include "shim/runtime/thread.h"
#include "util/scope.h"

struct library libraries[LIBRARY_LIMIT];
_Atomic size_t libraries_used;
_Atomic uint32_t libraries_generation;
_Atomic uint32_t libraries_nearby;

/* The vendors of @p api that have a path marker in the object's path, soname or DT_NEEDED. */
static uint32_t marks_of(const struct object *object, const struct interface *api)
{
    uint32_t vendors = vendors_offering(api);

    if (!(vendors & (vendors - 1))) /* Only one vendor offers it. */
        return 0;

    SCRATCH_ARENA(arena);
    /* The path with its links resolved. A seccomp filter may forbid the calls of realpath(). */
    const char *resolved = mapping_file_at(&arena, object->dynamic);
    uint32_t marks = vendors_marked_among(vendors, object->path);

    if (resolved)
        marks |= vendors_marked_among(vendors, resolved);
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_SONAME || entry->d_tag == DT_NEEDED)
            marks |= vendors_marked_among(vendors, object->strings + entry->d_un.d_val);
    return marks;
}

struct library *library_add(const struct object *object, const struct interface *api,
                            bool is_companion)
{
    size_t index = 0;
    uintptr_t start;
    uintptr_t size;

    while (index < LIBRARY_LIMIT && libraries[index].generation)
        index++;
    if (index == LIBRARY_LIMIT)
        return NULL;

    struct library *library = &libraries[index];
    object_extent(object, &start, &size);
    library->start = start;
    library->size = size;
    library->api = api;
    library->marks = marks_of(object, api);
    library->object = *object;
    library->is_companion = is_companion;
    library->generation = ++libraries_generation;
    if (index == libraries_used)
        libraries_used = index + 1;
    return library;
}

void library_remove(struct library *library)
{
    library->generation = 0;
    library->size = 0;
    library->key_symbol = NULL;
    library->hook_count = 0;
    library->abandoned = false;
    library->state = NULL;
    library->failure = 0;
    hooks_free(library);
    /* The next library in this entry will use the same cells, so make them all stale. */
    hook_epoch_advance();
}

uintptr_t library_function(const struct library *library, const char *name)
{
    const struct object *object = &library->object;
    const ElfW(Sym) *symbol = name ? object_find_function(object, symbol_key(name), NULL) : NULL;
    uintptr_t address = symbol ? symbol_address(object, symbol) : 0;
    const struct hook *hook = hook_of_stub(address);

    return hook ? hook->real : address;
}

static void *find_function(const void *library, const char *name)
{
    return (void *)library_function(library, name);
}

struct query_target library_target(const struct library *library)
{
    return (struct query_target){library->api, library, find_function};
}
