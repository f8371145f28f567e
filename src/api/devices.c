/* Counting, numbering and describing a platform's devices. */
#include "api/api.h"

struct visshim_devices {
    int count;
    struct device devices[];
};

int visshim_device_count(visshim_platform *platform)
{
    return platform ? session_start(platform) : -EINVAL;
}

int visshim_device_default(visshim_platform *platform)
{
    int count = visshim_device_count(platform);

    return count < 0 ? count : session_of(platform)->default_logical;
}

static int to_physical(const struct session *session, int logical)
{
    int physical = numbering_to_physical(&session->plan, &session->numbering, logical);

    return session->late && physical != -EINVAL ? -ENODATA : physical;
}

int visshim_device_to_physical(visshim_platform *platform, int logical)
{
    int count = visshim_device_count(platform);

    return count < 0 ? count : to_physical(session_of(platform), logical);
}

int visshim_device_to_logical(visshim_platform *platform, int physical)
{
    int count = physical < 0 ? -EINVAL : visshim_device_count(platform);
    int absence = -ENOENT;

    for (int logical = 0; logical < count; logical++) {
        int candidate = to_physical(session_of(platform), logical);

        if (candidate == physical)
            return logical;
        if (candidate < 0)
            absence = candidate;
    }
    return count < 0 ? count : absence;
}

int visshim_devices_new(visshim_devices **devices, visshim_platform *platform)
{
    if (!devices)
        return -EINVAL;
    *devices = NULL;

    int count = visshim_device_count(platform);
    if (count < 0)
        return count;

    struct session *session = session_of(platform);
    visshim_devices *list = malloc(sizeof(*list) + (size_t)count * sizeof(list->devices[0]));
    if (!list)
        return -ENOMEM;
    list->count = count;
    for (int logical = 0; logical < count; logical++) {
        int ordinal = numbering_to_ordinal(&session->numbering, logical);
        struct call_result returned =
            runtime_describe(&session->runtime, ordinal, &list->devices[logical]);

        if (returned.error) {
            free(list);
            return session_fail(session, logical, returned);
        }
    }
    *devices = list;
    return count;
}

void visshim_devices_free(visshim_devices *devices)
{
    free(devices);
}

static int give_text(const visshim_devices *devices, int logical, size_t offset, const char **text)
{
    if (!devices || !text || logical < 0 || logical >= devices->count)
        return -EINVAL;

    const char *field = (const char *)&devices->devices[logical] + offset;
    *text = *field ? field : NULL;
    return *text ? 0 : -ENODATA;
}

int visshim_devices_name(const visshim_devices *devices, int logical, const char **name)
{
    return give_text(devices, logical, offsetof(struct device, name), name);
}

int visshim_devices_pci_address(const visshim_devices *devices, int logical, const char **address)
{
    return give_text(devices, logical, offsetof(struct device, pci_address), address);
}

int visshim_devices_uuid(const visshim_devices *devices, int logical, const char **uuid)
{
    return give_text(devices, logical, offsetof(struct device, uuid), uuid);
}
