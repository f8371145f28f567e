/* visshim_vendor_*(): the names, variables and attributes of the vendors in the registry. */
#include "api/api.h"
#include "probe/detect.h"

int vendors_look_up(const char *name, const struct vendor **vendor)
{
    if (!name)
        return -EINVAL;
    if (text_equal_loosely(name, cpu_vendor.name))
        *vendor = &cpu_vendor;
    else if (text_equal_loosely(name, unknown_vendor.name))
        *vendor = &unknown_vendor;
    else
        *vendor = vendor_find(name);
    return *vendor ? 0 : -ENOENT;
}

int mask_accept(struct arena *arena, const struct vendor *vendor, const char *text,
                struct mask *mask)
{
    if (!text)
        return -EINVAL;
    *mask = mask_parse_list(arena, text, vendor);
    if (mask->flaws & MASK_TOO_LONG)
        return -E2BIG;
    return mask->flaws & MASK_CUT_SHORT ? -EINVAL : arena_status(arena);
}

int visshim_vendor_name(int index, const char **vendor)
{
    if (index < 0 || !vendor)
        return -EINVAL;
    *vendor = (size_t)index < vendor_index(NULL) ? registry_vendors[index]->name : NULL;
    return *vendor ? 0 : -ENOENT;
}

int visshim_vendor_detect(const char **vendor)
{
    if (!vendor)
        return -EINVAL;

    SCRATCH_ARENA(arena);
    struct detection detection = detect_vendor(&arena, environ);
    *vendor = detection.basis >= DETECTED_NODES ? detection.vendor->name : cpu_vendor.name;
    return arena_status(&arena);
}

int visshim_vendor_variable(const char *vendor, int index, const char **variable)
{
    const struct vendor *entry = NULL;
    int status = index < 0 || !variable ? -EINVAL : vendors_look_up(vendor, &entry);

    if (status < 0)
        return status;
    *variable = index < VENDOR_VARIABLE_LIMIT ? entry->variables[index].name : NULL;
    return *variable ? 0 : -ENOENT;
}

int visshim_vendor_attribute(const char *vendor, const char *attribute, const char **value)
{
    const struct vendor *entry = NULL;
    int status = !attribute || !value ? -EINVAL : vendors_look_up(vendor, &entry);

    if (status < 0)
        return status;

    const struct framework *framework = &entry->framework;
    const char *const attributes[][2] = {
        {"device_name", framework->device_name},
        {"device_type", framework->device_type},
        {"dispatch_key", framework->dispatch_key},
        {"ray_device_key", framework->ray_device_key},
        {"device_control_env_var", entry->variables[0].name ? vendor_variable(entry) : NULL},
        {"ray_experimental_noset", framework->ray_noset},
        {"communication_backend", framework->communication_backend},
        {"vllm_v1_worker", framework->vllm_worker},
        {"vllm_v0_worker", NULL},
    };

    for (size_t i = 0; i < LENGTH(attributes); i++) {
        if (text_equal(attribute, attributes[i][0])) {
            *value = attributes[i][1];
            return *value ? 0 : -ENODATA;
        }
    }
    return -EINVAL;
}
