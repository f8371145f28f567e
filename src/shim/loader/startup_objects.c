#include "shim/loader/startup_objects.h"

#include "shim/library.h"

/* Nothing marks the end of the preloads. They follow the program and the vDSO. */
enum {
    EARLY_LIMIT = 8,
};

static size_t count;
static struct object early[EARLY_LIMIT];
static size_t early_count;
static const void *last_dynamic;

void startup_objects_set_count(size_t objects)
{
    count = objects;
}

size_t startup_objects_count(void)
{
    return count;
}

struct search {
    struct symbol_key key;
    uintptr_t address;
    size_t position;
};

static int search_one(struct dl_phdr_info *info, size_t size, void *context)
{
    struct search *search = context;
    struct object object;

    (void)size;
    if (object_from_info(&object, info)) {
        const ElfW(Sym) *symbol = object_find_function(&object, search->key, NULL);

        search->address = symbol ? symbol_address(&object, symbol) : 0;
    }
    return search->address || ++search->position == count;
}

uintptr_t startup_objects_function(const char *name)
{
    struct search search = {.key = symbol_key(name)};

    dl_iterate_phdr(search_one, &search);
    return search.address;
}

static int note_one(struct dl_phdr_info *info, size_t size, void *context)
{
    size_t *position = context;
    struct object object;

    (void)size;
    if (object_from_info(&object, info) && early_count < EARLY_LIMIT)
        early[early_count++] = object;
    last_dynamic = object.dynamic;
    return ++*position == count;
}

static void note_startup_objects(void)
{
    if (!early_count)
        dl_iterate_phdr(note_one, &(size_t){0});
}

bool startup_objects_interposes(struct symbol_key key)
{
    note_startup_objects();
    for (size_t i = 0; i < early_count; i++)
        if (object_find_function(&early[i], key, NULL) && !library_of(&early[i]))
            return true;
    return false;
}

bool startup_objects_is_last(const struct link_map *map)
{
    note_startup_objects();
    return map->l_ld == last_dynamic;
}
