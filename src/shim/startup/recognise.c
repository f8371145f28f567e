/* Recognising a runtime among the loaded objects, by the functions that it defines. */
#include "registry/signature.h"
#include "registry/vendor.h"
#include "shim/dispatch/hook.h"
#include "shim/startup/install.h"

enum {
    SIGNATURE_LIMIT = 2 * VENDOR_LIMIT,
};

/* Each interface's count function, then each companion's symbol. Only the load callback is here. */
static const struct interface *interfaces[SIGNATURE_LIMIT];
static const char *names[SIGNATURE_LIMIT];
static uint32_t hashes[SIGNATURE_LIMIT];
static size_t first_companion;
static size_t count;

/* Several vendors may offer one interface. */
static void add_signature(const struct interface *api, const char *name)
{
    if (!name || count == SIGNATURE_LIMIT)
        return;
    for (size_t i = 0; i < count; i++)
        if (names[i] == name && interfaces[i] == api)
            return;
    interfaces[count] = api;
    names[count] = name;
    hashes[count++] = symbol_key(name).hash;
}

static void add_signatures(bool of_companions)
{
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH (api, vendor->apis) {
            add_signature(*api, of_companions ? (*api)->companion_symbol : (*api)->count_function);
            if (of_companions)
                add_signature(*api, (*api)->plugin_symbol);
        }
    }
}

/* Other vendors' plugins may define the same symbol, so a plugin needs its file name. */
static bool is_genuine(const struct object *object, const struct interface *api, bool is_companion,
                       bool needs_name)
{
    struct signature_evidence evidence = {.api = api, .is_companion = is_companion};
    const char *version;

    signature_add_name(&evidence, object->path);
    signature_add_name(&evidence, object_soname(object));
    for (size_t i = 0; (version = object_version_name(object, i)); i++)
        signature_add_name(&evidence, version);
    if (needs_name)
        return evidence.has_runtime_name;

    size_t symbols = evidence.has_runtime_name ? 0 : object_symbol_count(object);
    for (const ElfW(Sym) *symbol = object->symbols; symbol < object->symbols + symbols; symbol++)
        if (symbol_is_function(symbol) || symbol->st_shndx == SHN_UNDEF)
            signature_add_symbol(&evidence, symbol_name(object, symbol),
                                 symbol_is_function(symbol));
    return signature_is_runtime(&evidence);
}

static bool has_signature(const struct object *object, struct runtime_match *match)
{
    const struct interface *api = interfaces[match->position];
    bool is_companion = match->position >= first_companion;
    struct symbol_key key = {names[match->position], hashes[match->position]};
    const ElfW(Sym) *symbol = object_find_function(object, key, NULL);
    const char *second = interface_second_symbol(api);

    *match = (struct runtime_match){api, symbol, is_companion, match->position + 1};
    return symbol && !hook_of_stub(symbol_address(object, symbol)) &&
           (is_companion || object_find_function(object, symbol_key(second), NULL)) &&
           is_genuine(object, api, is_companion, names[match->position - 1] == api->plugin_symbol);
}

bool recognise_next(const struct object *object, struct runtime_match *match)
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
