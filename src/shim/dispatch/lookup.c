/* Hooking the functions that a runtime hands out itself, as cuGetProcAddress() does. */
#include "shim/dispatch/route.h"

/* A lookup of "cuCtxCreate" may give cuCtxCreate_v3, whose arguments are different. */
static bool is_ambiguous(const struct interface *api, const char *name)
{
    for (const struct function *row = api->functions; row->name[0]; row++) {
        const char *suffix = text_after(row->name, name);

        if (suffix && (text_after(suffix, "_v") || text_after(suffix, "R0")))
            return true;
    }
    return false;
}

/* A name for the hook that outlives the caller's string. The name decides the hook's row. */
static const char *lasting_name(const struct library *library, const char *name)
{
    const struct object *object = &library->object;
    const ElfW(Sym) *symbol = object_find_function(object, symbol_key(name), NULL);
    const struct function *row = interface_function(library->api, name);

    if (is_ambiguous(library->api, name) || (!symbol && !row->name[0]))
        return "a function of the runtime";
    return symbol ? symbol_name(object, symbol) : row->name;
}

/*
 * cudart checks for a context before each use, with a cuCtxGetCurrent() that it has looked up. That
 * tells the program nothing. A guard links the same function, and does learn its device from it. So
 * the looked-up function gets a second stub, with ROLE_CHECK_CONTEXT.
 */
static const struct hook *own_hook_for_cudart(struct library *library, const struct hook *hook)
{
    static const struct function check = {.role = ROLE_CHECK_CONTEXT};
    const struct function *row = interface_function(library->api, hook->name);

    if (!library->api->contexts || hook->function == &check || row->role != ROLE_GET_CONTEXT ||
        row->ordinals[0].carrier != CARRIES_NOTHING)
        return hook;

    struct hook *second = route_new(library, hook->real, hook->name);
    if (second)
        route_classify(second, &check);
    return second ? second : hook;
}

void lookup_wrap(const char *name, uintptr_t *function)
{
    struct library *library = name && function ? library_at(*function) : NULL;

    if (!library || library->is_companion || library->abandoned)
        return;

    /* Most addresses are those of exported functions, whose names say which version they are. */
    const struct hook *hook = hook_of_real(*function, name);
    if (!hook && interface_claims(library->api, name)) {
        hook = route_new(library, *function, lasting_name(library, name));
        if (!hook)
            report_not_hooked(library->object.path, "some of its functions found no free stub");
    }
    if (hook)
        *function = hook_stub(own_hook_for_cudart(library, hook));
}
