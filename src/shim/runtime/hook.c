#include "shim/runtime/hook.h"

#include "util/text.h"

_Static_assert(sizeof(struct hook) == HOOK_SIZE && offsetof(struct hook, cell) == HOOK_CELL &&
                   offsetof(struct hook, target) == HOOK_TARGET &&
                   offsetof(struct hook, miss) == HOOK_MISS &&
                   offsetof(struct hook, real) == HOOK_REAL &&
                   offsetof(struct hook, count) == HOOK_COUNT,
               "the stubs rely on this layout");

extern const char hook_stubs[HOOK_LIMIT][STUB_SIZE];

struct hook hooks[HOOK_LIMIT];

static _Atomic size_t first_free; /* A hint: no hook before it is free. */
static _Atomic size_t high_water;

/* This cell stays 0 and the epoch is never 0, so a stub that tests it always goes to `miss`. */
static _Thread_local uint32_t never;

void hook_direct(struct hook *hook, const uint32_t *cell, uintptr_t target)
{
    atomic_store_explicit(&hook->target, target, memory_order_release);
    atomic_store_explicit(&hook->cell, (intptr_t)((uintptr_t)cell - (uintptr_t)thread_pointer()),
                          memory_order_release);
}

static struct hook *take_free_hook(void)
{
    for (size_t i = first_free; i < HOOK_LIMIT; i++) {
        if (atomic_exchange(&hooks[i].taken, true))
            continue;
        atomic_store_explicit(&first_free, i + 1, memory_order_relaxed);

        size_t high = high_water;
        while (high <= i && !atomic_compare_exchange_weak(&high_water, &high, i + 1)) {
        }
        return &hooks[i];
    }
    return NULL;
}

struct hook *hook_new(struct library *library, uintptr_t real, const char *name, uintptr_t entry)
{
    struct hook *hook = take_free_hook();

    if (!hook)
        return NULL;
    hook->real = real;
    hook->name = name;
    atomic_store_explicit(&hook->count, 0, memory_order_relaxed);
    atomic_store_explicit(&hook->function, NULL, memory_order_relaxed);
    atomic_store_explicit(&hook->miss, entry, memory_order_relaxed);
    hook_direct(hook, &never, entry);
    atomic_store_explicit(&hook->library, library, memory_order_release);
    return hook;
}

void hooks_free(const struct library *library)
{
    for (size_t i = 0; i < high_water; i++) {
        if (hooks[i].library == library) {
            hooks[i].library = NULL;
            hooks[i].taken = false;
        }
    }
    first_free = 0;
}

uintptr_t hook_stub(const struct hook *hook)
{
    return (uintptr_t)hook_stubs[hook - hooks];
}

struct hook *hook_of_stub(uintptr_t address)
{
    uintptr_t index = (address - (uintptr_t)hook_stubs) / STUB_SIZE;

    return index < HOOK_LIMIT ? &hooks[index] : NULL;
}

struct hook *hook_of_real(uintptr_t real, const char *name)
{
    struct hook *found = NULL;

    for (size_t i = 0; i < high_water; i++)
        if (hooks[i].library && hooks[i].real == real &&
            (!found || text_after(hooks[i].name, name)))
            found = &hooks[i];
    return found;
}
