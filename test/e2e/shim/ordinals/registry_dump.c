/*
 * registry-dump COUNT_FUNCTION SYMBOL...
 *
 * Prints, as JSON, how the shim would treat each symbol of a library that defines exactly these.
 */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "registry/vendor.h"
#include "shim/dispatch/translate.h"

static const char *const carriers[] = {
    [CARRIES_VALUE] = "value",         [CARRIES_RESULT] = "result", [CARRIES_FOUND] = "result",
    [CARRIES_FOUND_LIST] = "list",     [CARRIES_ALL] = "all",       [CARRIES_RETURN] = "return",
    [CARRIES_LOCATION] = "location",   [CARRIES_INPUT] = "input",   [CARRIES_OUTPUT] = "output",
    [CARRIES_ATTRIBUTE] = "attribute",
};

static const char *const field_kinds[] = {
    [FIELD_ORDINAL] = "ordinal",     [FIELD_LOCATION] = "location",
    [FIELD_DEVICE_BITS] = "bits",    [FIELD_ACCESS_LIST] = "access list",
    [FIELD_NEW_ADDRESS] = "address",
};

static const char *role_name(enum role role)
{
    switch (role) {
    case ROLE_USES:
    case ROLE_QUERY:
        return "ordinary";
    case ROLE_INERT:
        return "inert";
    case ROLE_PASSIVE:
        return "passive";
    case ROLE_LOOKUP:
        return "lookup";
    default:
        return "watched";
    }
}

static void add_argument(json_t *object, const char *key, uint8_t index)
{
    if (index != NO_ARGUMENT)
        json_object_set_new(object, key, json_integer(index));
}

static void add_layout(json_t *object, const struct layout *layout)
{
    json_t *fields = json_array();

    for (size_t i = 0; i < LAYOUT_FIELD_LIMIT && layout->fields[i].kind; i++) {
        const struct field *field = &layout->fields[i];

        json_array_append_new(fields, json_pack("[siii]", field_kinds[field->kind], field->offset,
                                                field->tag, field->tag_offset));
    }
    json_object_set_new(object, "fields", fields);
    json_object_set_new(object, "bytes", json_integer(layout->size));
}

static json_t *describe_family(enum attribute_family family)
{
    json_t *attributes = json_array();

    for (const struct attribute *attribute = registry_attributes; attribute->family; attribute++)
        if (attribute->family == family)
            json_array_append_new(
                attributes,
                json_pack("[iib]", attribute->number, attribute->type_number, attribute->is_list));
    return attributes;
}

static json_t *describe_ordinal(const struct ordinal *ordinal)
{
    enum carrier carrier = ordinal->carrier;
    json_t *object =
        json_pack("{sssi}", "carrier", carriers[carrier], "argument", ordinal->argument);
    bool has_buffer = carrier == CARRIES_ATTRIBUTE || carrier == CARRIES_FOUND_LIST;

    if (carrier == CARRIES_INPUT || carrier == CARRIES_OUTPUT)
        add_layout(object, &registry_layouts[ordinal->shape]);
    if (carrier == CARRIES_OUTPUT) /* Only inputs are copied. */
        json_object_del(object, "bytes");
    if (carrier == CARRIES_INPUT || has_buffer)
        add_argument(object, "count", ordinal->count);
    if (has_buffer)
        add_argument(object, "size", ordinal->size);
    if (carrier == CARRIES_ATTRIBUTE) {
        add_argument(object, "selector", ordinal->selector);
        json_object_set_new(object, "attributes", describe_family(ordinal->shape));
    }
    return object;
}

static json_t *describe_function(const struct function *function)
{
    json_t *ordinals = json_array();

    for (size_t i = 0; i < FUNCTION_ORDINAL_LIMIT && function->ordinals[i].carrier; i++)
        json_array_append_new(ordinals, describe_ordinal(&function->ordinals[i]));
    return json_pack("{sssiso}", "role", role_name(function->role), "argument_count",
                     function->argument_count, "ordinals", ordinals);
}

static bool defines(const void *library, const char *symbol)
{
    for (char *const *name = library; *name; name++)
        if (strcmp(*name, symbol) == 0)
            return true;
    return false;
}

static const struct interface *find_api(const char *count_function)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            if (strcmp((*api)->count_function, count_function) == 0)
                return *api;
    return NULL;
}

int main(int argc, char **argv)
{
    const struct interface *api = argc > 1 ? find_api(argv[1]) : NULL;

    if (!api) {
        fputs("usage: registry-dump COUNT_FUNCTION SYMBOL...\n", stderr);
        return 2;
    }

    char **symbols = argv + 2;
    json_t *functions = json_object();
    json_t *rows = json_array();

    for (char **symbol = symbols; *symbol; symbol++)
        if (interface_claims(api, *symbol))
            json_object_set_new(functions, *symbol,
                                describe_function(translate_revision(
                                    interface_function(api, *symbol), defines, symbols)));
    for (const struct function *row = api->functions; row->name[0]; row++)
        json_array_append_new(rows, json_string(row->name));

    json_t *dump = json_pack("{soso}", "functions", functions, "rows", rows);
    int status = json_dumpf(dump, stdout, JSON_COMPACT);

    json_decref(dump);
    return status != 0;
}
