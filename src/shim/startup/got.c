/* Rewriting the GOT slots that the loader bound before a runtime was hooked. */
#include <string.h>

#include "shim/startup/startup.h"

/* How many objects to search for preloads. They follow the program, but nothing marks their end. */
enum {
    EARLY_LIMIT = 8,
};

/* The hook of the function that the loader found for @p name at @p real. */
static const struct hook *find_hook(const struct object *object, const char *name, uintptr_t real)
{
    struct symbol_key key = symbol_key(name);
    const ElfW(Sym) *symbol = NULL;

    while ((symbol = object_find_function(object, key, symbol))) {
        const struct hook *hook = hook_of_stub(symbol_address(object, symbol));

        if (hook && hook->real == real)
            return hook;
    }
    return NULL;
}

struct got_rewrite {
    const struct objects *objects;
    struct patch patch;
    /* The linker sorts slots by symbol, so one lookup serves a whole run of them. */
    const ElfW(Sym) * last_symbol;
    const struct hook *last_hook;
};

static inline void repoint_slot(const struct slot *slot, void *context)
{
    struct got_rewrite *rewrite = context;
    const struct library *library = library_at(slot->value);
    const struct hook *hook = rewrite->last_hook;

    if (!library)
        return;
    if (!hook || slot->symbol != rewrite->last_symbol || hook->real != slot->value)
        hook = find_hook(&library->object, symbol_name(rewrite->patch.object, slot->symbol),
                         slot->value);
    if (hook)
        patch_word(&rewrite->patch, slot->place, hook_stub(hook));
    rewrite->last_symbol = slot->symbol;
    rewrite->last_hook = hook;
}

/* Whether the program or a preload defines @p key, and is not itself a runtime. */
static bool is_interposed(const struct objects *objects, struct symbol_key key)
{
    struct objects early = {objects->all,
                            objects->count < EARLY_LIMIT ? objects->count : EARLY_LIMIT};

    FOR_EACH_OBJECT (object, &early)
        if (object_find_function(object, key, NULL) && !library_of(object))
            return true;
    return false;
}

/* The hook that the loader would bind a lazy PLT slot to; NULL unless that is certain. */
static const struct hook *predict_hook(const struct got_rewrite *rewrite, const ElfW(Sym) * wanted)
{
    const struct object *object = rewrite->patch.object;
    struct symbol_key key = symbol_key(symbol_name(object, wanted));
    const ElfW(Sym) *found = symbol_is_function(wanted) ? wanted : NULL;
    const struct hook *hook = found ? hook_of_stub(symbol_address(object, found)) : NULL;

    FOR_EACH_LIBRARY (library) {
        const ElfW(Sym) *symbol = NULL;

        while (found != wanted && (symbol = object_find_function(&library->object, key, symbol))) {
            if (found && found != symbol)
                return NULL;
            found = symbol;
            hook = hook_of_stub(symbol_address(&library->object, symbol));
        }
    }
    /* A profiler that is preloaded to watch the runtime's calls must go on seeing them. */
    return hook && !is_interposed(rewrite->objects, key) ? hook : NULL;
}

/* What a runtime is to get in place of the function or variable @p name that it imports, or 0. */
static uintptr_t replacement(const struct got_rewrite *rewrite, struct library *library,
                             const char *name)
{
    if (strcmp(name, "pthread_create") != 0)
        return getenv_stand_in(library, name);

    uintptr_t real = objects_address(rewrite->objects, name);
    return real ? thread_creator(real) : 0;
}

/* In a runtime: points a slot at the real function, so that its own calls are not renumbered. */
static void pin_slot(const struct slot *slot, void *context)
{
    struct got_rewrite *rewrite = context;
    struct patch *patch = &rewrite->patch;
    struct library *library = library_of(patch->object);
    const struct hook *hook = hook_of_stub(slot->value);
    uintptr_t value = 0;

    if (slot->symbol->st_shndx == SHN_UNDEF)
        value = replacement(rewrite, library, symbol_name(patch->object, slot->symbol));
    /* Until it is bound, a lazy slot leads back into its own object. */
    if (!value && !hook && slot->may_be_lazy && library_contains(library, slot->value))
        hook = predict_hook(rewrite, slot->symbol);
    if (hook)
        value = hook->real;
    if (value && value != slot->value)
        patch_word(patch, slot->place, value);
}

int got_rewrite(const struct objects *objects, const struct object *object)
{
    const struct library *own = library_of(object);
    struct got_rewrite rewrite = {.objects = objects, .patch.object = object};

    if (own && own->abandoned)
        return 0;
    if (own)
        object_each_slot(object, pin_slot, &rewrite);
    else
        object_each_slot(object, repoint_slot, &rewrite);
    return patch_finish(&rewrite.patch);
}
