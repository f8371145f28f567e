/* Simulates a runtime for `doctor --assume nvidia:8`: it has 8 devices, and obeys its masks. */
#include "probe/probe.h"

static struct mask read_mask(struct arena *arena, const struct probe_request *request,
                             const char *name)
{
    return mask_parse(arena, name ? environment_get(request->environment, name) : NULL,
                      request->vendor);
}

static const char *deciding_variable(const struct probe_request *request)
{
    FOR_EACH_VARIABLE (variable, request->vendor)
        if (variable->kind == VARIABLE_READ &&
            environment_get(request->environment, variable->name))
            return variable->name;
    return NULL;
}

static bool is_found(const struct vendor *vendor, const struct mask_entry *first, int place)
{
    const char *name = first[place].name;

    if (vendor->grammar.keeps_to_one_notation && !name != !first->name)
        return false;
    if (name && vendor->grammar.slice_prefix && first->name &&
        text_after(first->name, vendor->grammar.slice_prefix))
        return place == 0;
    return !name || !vendor->grammar.uuid_prefix || text_after(name, vendor->grammar.uuid_prefix) ||
           (vendor->grammar.group_prefix && text_after(name, vendor->grammar.group_prefix));
}

/* How many of @p count devices @p mask leaves. Any well-formed UUID is assumed to exist. */
static int count_left(const struct vendor *vendor, const struct mask *mask, int count)
{
    int left = 0;

    if (!mask->limits)
        return count;
    while (left < mask->count && left < count && mask->entries[left].index < count &&
           is_found(vendor, mask->entries, left))
        left++;
    return left;
}

struct probe probe_assumed(struct arena *arena, const struct probe_request *request)
{
    const struct vendor *vendor = request->vendor;
    const struct interface *api = vendor->apis[0];
    struct mask lower = read_mask(arena, request, vendor->lower_variable);
    struct mask upper = read_mask(arena, request, deciding_variable(request));
    int count = count_left(vendor, &upper, count_left(vendor, &lower, request->assumed_count));

    if (vendor->grammar.mask_must_ascend && !mask_ascends(&upper))
        count = 0;
    return (struct probe){
        .answer = {api, api->count_function, count ? 0 : api->no_device, .count = count}};
}
