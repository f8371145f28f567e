#include "shim/loader/hooks_install.h"

#include <string.h>

#include "core/vendor.h"
#include "shim/loader/patch.h"
#include "shim/loader/signature.h"
#include "shim/loader/startup_objects.h"
#include "shim/report.h"
#include "shim/thread.h"
#include "shim/view.h"

bool hooks_are_installed(const struct library *library, const struct object *object)
{
    size_t index = (size_t)(library->key_symbol - library->object.symbols);

    if (object->symbols != library->object.symbols || object->dynamic != library->object.dynamic ||
        index >= object_symbol_count(object))
        return false;
    return library->abandoned || hook_of_stub(symbol_address(object, &object->symbols[index]));
}

void hooks_abandon(struct library *library, const char *cause)
{
    if (atomic_exchange(&library->abandoned, true))
        return;
    view_abandon(library);
    report_not_hooked(library->object.path, cause);
}

#define PAGES_REFUSED "the system refused to make its symbol tables writable"

static void hook_symbols(struct library *library)
{
    const struct object *object = &library->object;
    struct patch patch = {.object = object};
    size_t count = object_symbol_count(object);

    for (ElfW(Sym) *symbol = object->symbols; symbol < object->symbols + count; symbol++) {
        uintptr_t real = symbol_address(object, symbol);

        if (!symbol_is_function(symbol) || hook_of_stub(real))
            continue;
        if (library->is_companion ? symbol != library->key_symbol
                                  : !interface_claims(library->api, symbol_name(object, symbol)))
            continue;

        const struct hook *hook = hook_new(library, real, symbol_name(object, symbol));
        if (!hook) {
            hooks_abandon(library, "the runtimes of this process have too many functions");
            break;
        }
        patch_word(&patch, &symbol->st_value, hook_stub(hook) - object->base);
        library->hook_count++;
    }
    if (patch_finish(&patch))
        hooks_abandon(library, PAGES_REFUSED);
}

void hooks_install(const struct object *object)
{
    struct runtime_match match = {0};

    if (library_of(object))
        return;
    /* One object may offer several interfaces. It is a companion only if it offers none. */
    while (signature_match(object, &match) && !(match.is_companion && library_of(object))) {
        struct library *library = library_add(object, match.api, match.is_companion);

        if (!library) {
            report_not_hooked(object->path, "this process has too many runtime libraries");
            return;
        }
        library->key_symbol = match.symbol;
        hook_symbols(library);
    }
}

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
    struct patch patch;
    /* The linker sorts slots by symbol, so one lookup serves a whole run of them. */
    const ElfW(Sym) * last_symbol;
    const struct hook *last_hook;
};

static void repoint_slot(const struct slot *slot, void *context)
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

/* The hook that the loader will bind a lazy slot to, where there can be no doubt. */
static const struct hook *foresee_hook(const struct object *object, const ElfW(Sym) * wanted)
{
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
    return hook && !startup_objects_interposes(key) ? hook : NULL;
}

static void pin_slot(const struct slot *slot, void *context)
{
    struct patch *patch = &((struct got_rewrite *)context)->patch;
    struct library *library = library_of(patch->object);
    const struct hook *hook = hook_of_stub(slot->value);
    uintptr_t value = 0;

    if (slot->symbol->st_shndx == SHN_UNDEF) {
        const char *name = symbol_name(patch->object, slot->symbol);

        value =
            strcmp(name, "pthread_create") == 0 ? thread_creator() : view_stand_in(library, name);
    }
    /* Until it is bound, a lazy slot leads back into its own object. */
    if (!value && !hook && slot->may_be_lazy && library_contains(library, slot->value))
        hook = foresee_hook(patch->object, slot->symbol);
    if (hook)
        value = hook->real;
    if (value && value != slot->value)
        patch_word(patch, slot->place, value);
}

void got_rewrite(const struct object *object)
{
    const struct library *own = library_of(object);
    struct got_rewrite rewrite = {.patch.object = object};

    if (own && own->abandoned)
        return;
    object_each_slot(object, own ? pin_slot : repoint_slot, &rewrite);
    if (patch_finish(&rewrite.patch) == 0)
        return;
    FOR_EACH_LIBRARY (library)
        if (!library->state)
            hooks_abandon(library, PAGES_REFUSED);
}
