#include "shim/sign.h"

#include "shim/hook.h"

enum {
    API_LIMIT = 32,
};

/* Each interface's count function, then each companion's symbol. */
static struct {
    uint32_t hashes[2 * API_LIMIT];
    const struct api *apis[2 * API_LIMIT];
    size_t api_count;
    size_t count;
} signs;

static void add_sign(const struct api *api, const char *name)
{
    signs.hashes[signs.count] = symbol_key(name).hash;
    signs.apis[signs.count++] = api;
}

static void collect_signs(void)
{
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH (api, vendor->apis) {
            size_t known = 0;

            while (known < signs.count && signs.apis[known] != *api)
                known++;
            if (known == signs.count && signs.count < API_LIMIT)
                add_sign(*api, (*api)->count_function);
        }
    }
    signs.api_count = signs.count;
    for (size_t i = 0; i < signs.api_count; i++)
        if (signs.apis[i]->companion_symbol)
            add_sign(signs.apis[i], signs.apis[i]->companion_symbol);
}

static bool bears_sign(const struct object *object, struct sighting *sighting)
{
    const struct api *api = signs.apis[sighting->position];
    bool is_companion = sighting->position >= signs.api_count;
    struct symbol_key key = {is_companion ? api->companion_symbol : api->count_function,
                             signs.hashes[sighting->position]};
    const ElfW(Sym) *symbol = object_find_function(object, key, NULL);
    const char *second = api->set_function ? api->set_function : api->init_function;

    *sighting = (struct sighting){api, symbol, is_companion, sighting->position + 1};
    return symbol && !hook_of_stub(symbol_address(object, symbol)) &&
           (is_companion || object_find_function(object, symbol_key(second), NULL));
}

bool sign_find(const struct object *object, struct sighting *sighting)
{
    if (!signs.count)
        collect_signs();
    if (!object_may_define(object, signs.hashes, signs.count))
        return false;
    while (sighting->position < signs.count)
        if (bears_sign(object, sighting))
            return true;
    return false;
}
