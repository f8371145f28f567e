#include "shim/loader/signature.h"

#include "core/vendor.h"
#include "shim/dispatch/hook.h"

enum {
    SIGNATURE_LIMIT = 2 * VENDOR_LIMIT,
};

/* Each interface's count function, then each companion's symbol. Only the load callback is here. */
static const struct interface *interfaces[SIGNATURE_LIMIT];
static uint32_t hashes[SIGNATURE_LIMIT];
static size_t first_companion;
static size_t count;

static void add_signatures(bool of_companions)
{
    size_t first = count;

    FOR_EACH_VENDOR (vendor) {
        FOR_EACH (api, vendor->apis) {
            const char *name = of_companions ? (*api)->companion_symbol : (*api)->count_function;
            size_t index = first;

            while (index < count && interfaces[index] != *api)
                index++;
            if (name && index == count && count < SIGNATURE_LIMIT) {
                interfaces[count] = *api;
                hashes[count++] = symbol_key(name).hash;
            }
        }
    }
}

static bool has_signature(const struct object *object, struct runtime_match *match)
{
    const struct interface *api = interfaces[match->position];
    bool is_companion = match->position >= first_companion;
    struct symbol_key key = {is_companion ? api->companion_symbol : api->count_function,
                             hashes[match->position]};
    const ElfW(Sym) *symbol = object_find_function(object, key, NULL);
    const char *second = interface_second_symbol(api);

    *match = (struct runtime_match){api, symbol, is_companion, match->position + 1};
    return symbol && !hook_of_stub(symbol_address(object, symbol)) &&
           (is_companion || object_find_function(object, symbol_key(second), NULL));
}

bool signature_match(const struct object *object, struct runtime_match *match)
{
    if (!count) {
        add_signatures(false);
        first_companion = count;
        add_signatures(true);
    }
    if (!object_may_define(object, hashes, count))
        return false;
    while (match->position < count)
        if (has_signature(object, match))
            return true;
    return false;
}
