#include "shim/loader/signature.h"

#include "core/vendor.h"
#include "shim/dispatch/hook.h"

/* Each interface's count function, then each companion's symbol: see write_signs.c. */
static const uint32_t hashes[] = {
#define SIGN(hash, vendor, api, is_companion) hash,
#include "shim/signs.inc"
#undef SIGN
};

static const struct signature {
    uint8_t vendor;
    uint8_t api;
    bool is_companion;
} signatures[] = {
#define SIGN(hash, vendor, api, is_companion) {vendor, api, is_companion},
#include "shim/signs.inc"
#undef SIGN
};

static bool has_signature(const struct object *object, struct runtime_match *match)
{
    const struct signature *signature = &signatures[match->position];
    const struct interface *api = registry_vendors[signature->vendor]->apis[signature->api];
    bool is_companion = signature->is_companion;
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
    if (!object_may_define(object, hashes, LENGTH(signatures)))
        return false;
    while (match->position < LENGTH(signatures))
        if (has_signature(object, match))
            return true;
    return false;
}
