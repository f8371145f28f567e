/* Pointing the symbols of each new runtime at stubs. */
#include "registry/signature.h"
#include "shim/dispatch/route.h"
#include "shim/startup/startup.h"

bool hooks_are_installed(const struct library *library, const struct object *object)
{
    size_t index = (size_t)(library->key_symbol - library->object.symbols);

    if (object->symbols != library->object.symbols || object->dynamic != library->object.dynamic ||
        index >= object_symbol_count(object))
        return false;
    return library->abandoned || hook_of_stub(symbol_address(object, &object->symbols[index]));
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

        const struct hook *hook = route_new(library, real, symbol_name(object, symbol));
        if (!hook) {
            start_abandon(library, "the runtimes of this process have too many functions");
            break;
        }
        patch_word(&patch, &symbol->st_value, hook_stub(hook) - object->base);
        library->hook_count++;
    }
    if (patch_finish(&patch))
        start_abandon(library, PAGES_REFUSED);
}

static void hook_object(const struct object *object)
{
    const struct signature *match = NULL;

    if (library_of(object))
        return;
    /* An object may offer several interfaces. It counts as a companion only if it offers none. */
    while ((match = recognise_next(object, match)) && !(match->companion && library_of(object))) {
        struct library *library = library_add(object, match->api, match->companion);

        if (!library) {
            report_not_hooked(object->path, "this process has too many runtime libraries");
            return;
        }
        library->key_symbol = object_find_function(object, symbol_key(match->function), NULL);
        hook_symbols(library);
    }
}

void install_hooks(const struct objects *objects, size_t first)
{
    struct objects added = {objects->all + first, objects->count - first};
    uint32_t earlier = libraries_generation;

    /* The first object is the program. A runtime linked into that counts as part of it. */
    FOR_EACH_OBJECT (object, &added)
        if (object != objects->all)
            hook_object(object);
    if (libraries_used)
        hook_frameworks(objects, earlier ? &added : objects);
    if (libraries_generation == earlier)
        return;
    thread_clock_function = objects_address(objects, "pthread_getcpuclockid");

    uint32_t vendors = 0;
    FOR_EACH_LIBRARY (library)
        vendors |= vendors_offering(library->api);
    FOR_EACH_OBJECT (object, objects) {
        libraries_nearby |= vendors_marked_among(vendors, object->path);
        /* Its licence forbids changes. FOR_EACH_OBJECT skips an object that has no symbols. */
        if (library_is_unmodifiable(object_soname(object)))
            object->symbols = NULL;
    }
    if (!earlier) {
        report_check_stderr();
        libc_redirect(objects);
    }

    /* Only a new object can be bound to a new runtime. */
    int error = 0;
    FOR_EACH_OBJECT (object, &added)
        error |= got_rewrite(objects, object);
    FOR_EACH_LIBRARY (library)
        if (error && !library->state)
            start_abandon(library, PAGES_REFUSED);
}
