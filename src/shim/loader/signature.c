#include "shim/loader/signature.h"

#include "core/vendor.h"
#include "shim/dispatch/hook.h"

/* Each interface's count function, then each companion's symbol: see write_signs.c. */
static const uint32_t hashes[] = {
#define SIGN(hash, vendor, api, is_companion) hash,
#include "shim/signs.inc"
#undef SIGN
};

static const struct sign {
    uint8_t vendor;
    uint8_t api;
    bool is_companion;
} signs[] = {
#define SIGN(hash, vendor, api, is_companion) {vendor, api, is_companion},
#include "shim/signs.inc"
#undef SIGN
};

static bool bears_sign(const struct object *object, struct sighting *sighting)
{
    const struct sign *sign = &signs[sighting->position];
    const struct api *api = registry_vendors[sign->vendor]->apis[sign->api];
    bool is_companion = sign->is_companion;
    struct symbol_key key = {is_companion ? api->companion_symbol : api->count_function,
                             hashes[sighting->position]};
    const ElfW(Sym) *symbol = object_find_function(object, key, NULL);
    const char *second = api_second_sign(api);

    *sighting = (struct sighting){api, symbol, is_companion, sighting->position + 1};
    return symbol && !hook_of_stub(symbol_address(object, symbol)) &&
           (is_companion || object_find_function(object, symbol_key(second), NULL));
}

bool sign_find(const struct object *object, struct sighting *sighting)
{
    if (!object_may_define(object, hashes, LENGTH(signs)))
        return false;
    while (sighting->position < LENGTH(signs))
        if (bears_sign(object, sighting))
            return true;
    return false;
}
