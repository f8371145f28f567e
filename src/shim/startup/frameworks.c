/* The hooks for registry/framework_calls.h, in a process that has a runtime. */
#include "registry/framework_calls.h"
#include "shim/startup/startup.h"

static _Atomic uintptr_t reals[LENGTH(framework_calls)];
/* libgcc's _Unwind_FindEnclosingFunction(), which every C++ framework has loaded. */
static _Atomic uintptr_t find_enclosing;

struct call_site {
    const void *frame;
    void *return_address;
};

/* Where this thread last called a function that marks its caller as a guard. */
static _Thread_local struct call_site last_guard;

static bool is_in_guard(struct call_site site)
{
    void *(*function_at)(void *) = (void *)find_enclosing;

    /* Two calls from one function have the same frame, which is far cheaper to compare first. */
    return site.frame == last_guard.frame &&
           (!function_at ||
            function_at(site.return_address) == function_at(last_guard.return_address));
}

/* If the real function throws a C++ exception, it passes through here and nothing is noted. */
static uintptr_t call_real(size_t index, struct call_site site, uintptr_t a0, uintptr_t a1,
                           uintptr_t a2)
{
    bool selects = framework_calls[index].selects;
    bool is_selection = selects && !is_in_guard(site);
    uintptr_t result = ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t))reals[index])(a0, a1, a2);

    if (!selects)
        last_guard = site;
    if (is_selection)
        bind_note_selection();
    return result;
}

#define EACH_INDEX(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
_Static_assert(LENGTH(framework_calls) == 10, "EACH_INDEX lists every function");

#define DEFINE_HOOK(index)                                                            \
    static uintptr_t hook_##index(uintptr_t a0, uintptr_t a1, uintptr_t a2)           \
    {                                                                                 \
        struct call_site site = {__builtin_dwarf_cfa(), __builtin_return_address(0)}; \
                                                                                      \
        return call_real(index, site, a0, a1, a2);                                    \
    }
EACH_INDEX(DEFINE_HOOK)

bool may_have_framework_calls(const struct object *object)
{
    /* These need no lock, because only the load callback runs this function. */
    static uint32_t hashes[LENGTH(framework_calls)];
    static size_t count;

    for (; count < LENGTH(framework_calls); count++)
        hashes[count] = symbol_key(framework_calls[count].symbol).hash;
    return object_may_define(object, hashes, count);
}

void hook_frameworks(const struct objects *objects, const struct objects *added)
{
#define HOOK_ADDRESS(index) (uintptr_t) hook_##index,
    const uintptr_t hooks[] = {EACH_INDEX(HOOK_ADDRESS)};

    FOR_EACH_OBJECT (object, added) {
        struct redirect redirects[LENGTH(framework_calls)];
        size_t count = 0;

        if (!may_have_framework_calls(object))
            continue;
        /* A hook has one real function, so a second copy of the framework is left as it is. */
        for (size_t i = 0; i < LENGTH(framework_calls); i++)
            if (objects_find(objects, framework_calls[i].symbol) == object)
                redirects[count++] =
                    (struct redirect){framework_calls[i].symbol, hooks[i], &reals[i]};
        find_enclosing = objects_address(objects, "_Unwind_FindEnclosingFunction");
        patch_redirect(object, redirects, count, added);
    }
}
