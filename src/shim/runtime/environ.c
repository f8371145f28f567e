/* Reading the real environment under the shim's lock, and telling whether it has changed. */
#include <string.h>
#include <unistd.h>

#include "shim/runtime/runtime.h"

_Atomic uint32_t environ_mask_changes;
char *const *environ_at_start;

char **environ_copy(struct arena *arena)
{
    HOLD_LOCK;
    size_t length = environment_length(environ);
    char **copy = arena_alloc(arena, (length + 1) * sizeof *copy);

    for (size_t i = 0; copy && i < length; i++)
        copy[i] = (char *)text_duplicate(arena, environ[i]);
    return arena->failed ? NULL : copy;
}

bool environ_equals(char *const *copy)
{
    HOLD_LOCK;
    char *const *entry = environ;

    for (; entry && *entry && *copy && strcmp(*entry, *copy) == 0; entry++)
        copy++;
    return !*copy && !(entry && *entry);
}

uintptr_t environ_digest(void)
{
    HOLD_LOCK;
    uintptr_t digest = environ_mask_changes;

    for (char *const *entry = environ; entry && *entry; entry++)
        digest = digest * 33 + (uintptr_t)*entry;
    return digest;
}

/*
 * A runtime may call getenv() at each kernel launch, and comparing a name with every mask variable
 * takes 1,700 instructions. This Bloom filter hashes a name's length and first and last letter.
 */
static _Atomic uint32_t filter[32];
static _Atomic bool has_filter;

static _Atomic uint32_t *filter_place(const char *name, uint32_t *bit)
{
    size_t length = strlen(name);

    *bit = length ? UINT32_C(1) << (name[0] + name[length - 1]) % 32U : 0;
    return &filter[length % LENGTH(filter)];
}

static void filter_add(const char *name)
{
    uint32_t bit;
    _Atomic uint32_t *word = filter_place(name, &bit);

    *word |= bit;
}

__attribute__((noinline)) static bool is_in_registry(const char *name)
{
    if (!has_filter) {
        FOR_EACH_VENDOR (vendor) {
            FOR_EACH_MASK_NAME (mask, vendor)
                filter_add(mask);
            if (vendor->order_variable)
                filter_add(vendor->order_variable);
        }
        has_filter = true;
    }
    FOR_EACH_VENDOR (vendor)
        if (vendor_reads(vendor, name) || text_equal(name, vendor->order_variable))
            return true;
    return false;
}

bool variable_decides_devices(const char *name)
{
    uint32_t bit;
    const _Atomic uint32_t *word = filter_place(name, &bit);

    return (!has_filter || *word & bit) && is_in_registry(name);
}
