#include "core/vendor.h"

#include <string.h>

#include "core/settings.h"
#include "util/environment.h"
#include "util/text.h"

const struct vendor *vendor_find(const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (text_means(name, vendor->name))
            return vendor;
    return NULL;
}

const struct vendor *vendor_nearest(const char *name)
{
    const struct vendor *nearest = NULL;
    int limit = text_length(name) > 4 ? 2 : 1;

    FOR_EACH_VENDOR (vendor) {
        int distance = text_distance(name, vendor->name);

        if (distance <= limit) {
            nearest = vendor;
            limit = distance - 1;
        }
    }
    return nearest;
}

uint32_t vendor_bit(const struct vendor *vendor)
{
    for (size_t i = 0; registry_vendors[i]; i++)
        if (registry_vendors[i] == vendor)
            return 1U << i;
    return 0;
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

bool vendor_reads(const struct vendor *vendor, const char *name)
{
    FOR_EACH_VARIABLE (variable, vendor)
        if (text_equal(variable->name, name))
            return true;
    return vendor->lower_variable && text_equal(vendor->lower_variable, name);
}

bool vendor_masks_match(const struct vendor *vendor, char *const *one, char *const *other)
{
    const char *lower = vendor->lower_variable;

    FOR_EACH_VARIABLE (variable, vendor)
        if (!text_equal(environment_get(one, variable->name),
                        environment_get(other, variable->name)))
            return false;
    return !lower || text_equal(environment_get(one, lower), environment_get(other, lower));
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
    FOR_EACH (node, vendor->control_nodes)
        if (machine->has_node(*node))
            return true;
    return false;
}

uint32_t vendors_marked_in(const char *path)
{
    uint32_t marked = 0;

    FOR_EACH_VENDOR (vendor)
        FOR_EACH (marker, vendor->path_markers)
            if (strstr(path, *marker))
                marked |= vendor_bit(vendor);
    return marked;
}

enum strength {
    BY_DEFAULT = 1,
    BY_VARIABLE,
    BY_NEIGHBOUR,
    BY_DEVICES,
    BY_PATH,
};

static const char reasons[][32] = {
    [BY_DEFAULT] = "its functions",
    [BY_VARIABLE] = "its toolkit's variable",
    [BY_NEIGHBOUR] = "another loaded library",
    [BY_DEVICES] = "the device nodes",
    [BY_PATH] = "its path",
};

/* Imitators copy the owner's file names and nodes, so those prove less than an imitator's do. */
static int weigh(const struct vendor *vendor, const struct evidence *evidence)
{
    uint32_t bit = vendor_bit(vendor);

    if (vendor->owns_shared_apis)
        return vendor_has_devices(vendor, evidence->machine) ? BY_DEVICES : BY_DEFAULT;
    if (evidence->own & bit)
        return BY_PATH;
    if (vendor_has_devices(vendor, evidence->machine))
        return BY_DEVICES;
    if (evidence->nearby & bit)
        return BY_NEIGHBOUR;
    if (vendor->root_variable && environment_get(evidence->environment, vendor->root_variable))
        return BY_VARIABLE;
    return 0;
}

const struct vendor *vendor_identify(const struct interface *api, const struct evidence *evidence,
                                     const char **reason)
{
    const struct vendor *named = settings_vendor(evidence->environment);
    const struct vendor *best = &unknown_vendor;
    int best_strength = -1;
    int candidates = 0;

    FOR_EACH_VENDOR (vendor) {
        if (!vendor_offers(vendor, api))
            continue;

        int strength = weigh(vendor, evidence);
        if (strength > best_strength || (strength == best_strength && best->owns_shared_apis)) {
            best = vendor;
            best_strength = strength;
        }
        candidates++;
    }

    bool overruled =
        candidates > 1 && named && (named == &unknown_vendor || vendor_offers(named, api));
    if (reason && overruled)
        *reason = "VISSHIM_VENDOR";
    else if (reason)
        *reason = reasons[candidates > 1 && best_strength > 0 ? best_strength : BY_DEFAULT];
    return overruled ? named : best;
}
