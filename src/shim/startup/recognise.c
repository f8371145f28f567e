/* Recognising a runtime among the loaded objects, by the functions that it defines. */
#include "registry/signature.h"
#include "shim/startup/startup.h"

enum {
    SIGNATURE_LIMIT = 2 * VENDOR_LIMIT,
};

/* Filled at the first load, with the companions last. Only the load callback uses them. */
static struct signature signatures[SIGNATURE_LIMIT];
static uint32_t hashes[SIGNATURE_LIMIT];
static size_t count;

/* Skips a duplicate, since several vendors may offer one interface. */
static void add_signature(struct signature signature)
{
    if (!signature.function || count == SIGNATURE_LIMIT)
        return;
    for (size_t i = 0; i < count; i++)
        if (signatures[i].function == signature.function && signatures[i].api == signature.api)
            return;
    hashes[count] = symbol_key(signature.function).hash;
    signatures[count++] = signature;
}

static void add_signatures(void)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            add_signature((struct signature){*api, NULL, (*api)->count_function});
    for (size_t i = 0, interfaces = count; i < interfaces; i++) {
        const struct interface *api = signatures[i].api;

        for (const struct companion *at = api->companions;
             at < api->companions + LENGTH(api->companions); at++)
            add_signature((struct signature){api, at, at->entry_point});
    }
}

static bool is_runtime(const struct object *object, const struct interface *api)
{
    struct signature_evidence evidence = {.api = api};
    const char *version;

    if (!object_find_function(object, symbol_key(interface_second_symbol(api)), NULL))
        return false;
    signature_add_name(&evidence, object->path);
    signature_add_name(&evidence, object_soname(object));
    for (size_t i = 0; (version = object_version_name(object, i)); i++)
        signature_add_name(&evidence, version);

    size_t symbols = evidence.has_runtime_name ? 0 : object_symbol_count(object);
    for (const ElfW(Sym) *symbol = object->symbols; symbol < object->symbols + symbols; symbol++)
        signature_add_entry(&evidence, symbol_name(object, symbol), symbol->st_info,
                            symbol->st_shndx);
    return signature_is_runtime(&evidence);
}

static bool matches(const struct object *object, const struct signature *signature)
{
    if (!signature->companion)
        return is_runtime(object, signature->api);
    return companion_is_named(signature->companion, object->path) ||
           companion_is_named(signature->companion, object_soname(object));
}

const struct signature *recognise_next(const struct object *object, const struct signature *after)
{
    if (!count)
        add_signatures();
    if (!object_may_define(object, hashes, count))
        return NULL;
    for (size_t i = after ? (size_t)(after - signatures) + 1 : 0; i < count; i++) {
        struct symbol_key key = {signatures[i].function, hashes[i]};
        const ElfW(Sym) *symbol = object_find_function(object, key, NULL);

        if (symbol && !hook_of_stub(symbol_address(object, symbol)) &&
            matches(object, &signatures[i]))
            return &signatures[i];
    }
    return NULL;
}
