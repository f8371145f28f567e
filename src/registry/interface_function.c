/* Looking up a function of an interface by its exported name. */
#include <string.h>

#include "registry/rows.h"
#include "registry/vendor.h"
#include "util/text.h"

static const struct function uses = {.role = ROLE_USES};
static const struct function inert = {.role = ROLE_INERT};
static const struct function counts = {.role = ROLE_COUNT};
static const struct function sets = {.role = ROLE_SET_DEVICE, .ordinals = {TAKES(0)}};
static const struct function gets_device = {.role = ROLE_GET_DEVICE, .ordinals = {GIVES(0)}};
static const struct function initialises = {.role = ROLE_INIT};

static bool is_named(const char *name, const char *symbol, size_t length)
{
    return name && strncmp(name, symbol, length) == 0 && !name[length];
}

static const struct function *find_row(const struct interface *api, const char *symbol,
                                       size_t length)
{
    if (length >= FUNCTION_NAME_SIZE)
        return NULL;
    for (const struct function *row = api->functions; row && row->name[0]; row++)
        if (is_named(row->name, symbol, length))
            return row;
    if (is_named(api->count_function, symbol, length))
        return &counts;
    if (is_named(api->set_function, symbol, length))
        return &sets;
    if (is_named(api->get_function, symbol, length))
        return &gets_device;
    return is_named(api->init_function, symbol, length) ? &initialises : NULL;
}

/* @p length without a final @p suffix, if @p symbol has it. In the suffix, # is any digit. */
static size_t length_without(const char *symbol, size_t length, const char *suffix)
{
    size_t size = strlen(suffix);

    if (length <= size)
        return length;
    for (size_t i = 0; i < size; i++) {
        char c = symbol[length - size + i];

        if (suffix[i] == '#' ? !is_digit(c) : c != suffix[i])
            return length;
    }
    return length - size;
}

const struct function *interface_function(const struct interface *api, const char *symbol)
{
    static const char suffixes[][6] = {"_ptsz", "_ptds", "_spt", "_v#", "_V#", "R####"};
    size_t length = strlen(symbol);
    const struct function *row = find_row(api, symbol, length);

    for (size_t i = 0; !row && i < LENGTH(suffixes); i++) {
        size_t shorter = length_without(symbol, length, suffixes[i]);

        if (shorter < length)
            row = find_row(api, symbol, shorter);
        length = shorter;
    }
    return row ? row : api->handles ? &inert : &uses;
}

bool interface_claims(const struct interface *api, const char *symbol)
{
    FOR_EACH (prefix, api->prefixes) {
        const char *rest = text_after(symbol, *prefix);

        /* hipMalloc is HIP's, and hip_helper is not. "_" may follow only in xpu_malloc's style. */
        if (rest && (*rest < 'a' || *rest > 'z') &&
            (*rest != '_' || strchr(api->count_function, '_')))
            return true;
    }
    return false;
}
