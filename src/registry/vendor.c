#include "registry/vendor.h"

#include <limits.h>
#include <string.h>

#include "util/environment.h"
#include "util/text.h"

const struct vendor *vendor_find(const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (text_equal_loosely(name, vendor->name))
            return vendor;
    return NULL;
}

size_t vendor_index(const struct vendor *vendor)
{
    size_t index = 0;

    while (registry_vendors[index] && registry_vendors[index] != vendor)
        index++;
    return index;
}

uint32_t vendor_bit(const struct vendor *vendor)
{
    size_t index = vendor_index(vendor);

    return registry_vendors[index] ? 1U << index : 0;
}

const char *vendor_variable(const struct vendor *vendor)
{
    const char *first = NULL;

    FOR_EACH_VARIABLE (variable, vendor) {
        if (variable->primary)
            return variable->name;
        if (!first && variable->kind == VARIABLE_READ)
            first = variable->name;
    }
    return first;
}

const char *vendor_next_name(const struct vendor *vendor, const char *name)
{
    const char *previous = NULL;

    FOR_EACH_VARIABLE (variable, vendor) {
        if (name == previous)
            return variable->name;
        previous = variable->name;
    }
    return name == previous ? vendor->lower_variable : NULL;
}

bool vendor_reads(const struct vendor *vendor, const char *name)
{
    FOR_EACH_MASK_NAME (own, vendor)
        if (text_equal(own, name))
            return true;
    return false;
}

bool vendor_is_launchers_alias(const struct vendor *vendor, const char *name)
{
    FOR_EACH_VARIABLE (variable, vendor)
        if (variable->kind == VARIABLE_LAUNCHERS && text_equal(variable->name, name))
            return true;
    return false;
}

const struct vendor *vendor_reading(const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (vendor_reads(vendor, name))
            return vendor;
    return NULL;
}

bool vendor_masks_match(const struct vendor *vendor, char *const *one, char *const *other)
{
    FOR_EACH_MASK_NAME (name, vendor)
        if (!text_equal(environment_get(one, name), environment_get(other, name)))
            return false;
    return true;
}

bool vendor_views_match(const struct vendor *vendor, char *const *one, char *const *other)
{
    const char *order = vendor->order_variable;

    return vendor_masks_match(vendor, one, other) &&
           (!order || text_equal(environment_get(one, order), environment_get(other, order)));
}

bool vendor_offers(const struct vendor *vendor, const struct interface *api)
{
    FOR_EACH (offered, vendor->apis)
        if (*offered == api)
            return true;
    return false;
}

bool vendor_has_devices(const struct vendor *vendor, const struct machine *machine)
{
    if (machine->assumed)
        return vendor == machine->assumed;
    FOR_EACH (node, vendor->detection.control_nodes)
        if (machine->has_node(*node))
            return true;
    return false;
}

bool vendor_has_rival_for(const struct vendor *vendor, const char *name,
                          const struct machine *machine)
{
    FOR_EACH_VENDOR (other)
        if (other != vendor && vendor_reads(other, name) && vendor_has_devices(other, machine))
            return true;
    return false;
}

bool vendor_is_multiplexed(const struct vendor *vendor, char *const *environment,
                           const struct machine *machine)
{
    if (!vendor->multiplexer_variable)
        return false;

    const char *directory = environment_get(environment, vendor->multiplexer_variable);
    return directory ? *directory != '\0' : machine->has_node(vendor->multiplexer_pipe);
}

const char *vendor_driver_fix(struct arena *arena, const struct vendor *vendor)
{
    return text_join(arena, vendor->management_tool ? vendor->management_tool : "dmesg",
                     "  # check the driver", "");
}

uint32_t vendors_marked_among(uint32_t vendors, const char *path)
{
    uint32_t marked = 0;

    for (size_t i = 0; registry_vendors[i] && vendors >> i; i++)
        FOR_EACH (marker, registry_vendors[i]->detection.path_markers)
            if (vendors >> i & 1 && strstr(path, *marker))
                marked |= 1U << i;
    return marked;
}

uint32_t vendors_offering(const struct interface *api)
{
    uint32_t vendors = 0;

    FOR_EACH_VENDOR (vendor)
        if (vendor_offers(vendor, api))
            vendors |= vendor_bit(vendor);
    return vendors;
}

char **environment_without_masks(struct arena *arena, char *const *environment,
                                 const struct vendor *vendor)
{
    struct edit *edits = NULL;

    FOR_EACH_MASK_NAME (name, vendor)
        edits_set(arena, &edits, name, NULL);
    return environment_edit(arena, environment, edits);
}

char **environment_masks(struct arena *arena, char *const *environment)
{
    const char *names[VENDOR_LIMIT * (VENDOR_VARIABLE_LIMIT + 1)];
    const char **end = names;
    char **masks = NULL;
    size_t count = 0;
    /* Every process runs this function. The first letter rules out most variables quickly. */
    bool is_initial[UCHAR_MAX + 1] = {0};

    FOR_EACH_VENDOR (vendor) {
        FOR_EACH_MASK_NAME (name, vendor) {
            *end++ = name;
            is_initial[(unsigned char)*name] = true;
        }
    }
    for (; environment && *environment; environment++) {
        const char **name = is_initial[(unsigned char)**environment] ? names : end;

        while (name < end && !entry_value(*environment, *name))
            name++;
        if (name == end && !text_after(*environment, "VISSHIM_"))
            continue;
        if (!masks)
            masks = arena_alloc(arena, (environment_length(environment) + 1) * sizeof *masks);
        if (!masks)
            return NULL;
        masks[count++] = (char *)text_duplicate(arena, *environment);
    }
    return masks;
}
