#include "registry/handles.h"

#include <stddef.h>

enum {
    DRIVER_LIMIT = 16,
    DEVICE_LIMIT = 256,
    TYPE_GPU = 1,
    STRUCTURE_PROPERTIES = 0x3,
    STRUCTURE_PCI_PROPERTIES = 0x10008,
};

_Static_assert(offsetof(struct handle_properties, uuid) == 96 &&
                   sizeof(struct handle_properties) == 368 &&
                   sizeof(struct handle_pci_properties) == 48,
               "ze_device_properties_t and ze_pci_ext_properties_t");

int handle_read_properties(uintptr_t function, void *device, struct handle_properties *properties)
{
    *properties = (struct handle_properties){.structure_type = STRUCTURE_PROPERTIES};
    return function ? ((int (*)(void *, void *))function)(device, properties) : 0;
}

int handle_read_pci(uintptr_t function, void *device, struct handle_pci_properties *properties)
{
    *properties = (struct handle_pci_properties){.structure_type = STRUCTURE_PCI_PROPERTIES};
    return ((int (*)(void *, void *))function)(device, properties);
}

/* Some versions do not lower a count that is too large, so each list is first asked its length. */
static int list_devices(uintptr_t function, void *driver, uint32_t *count, void **devices)
{
    int (*list)(void *, uint32_t *, void **) = (int (*)(void *, uint32_t *, void **))function;
    int error = list ? list(driver, count, NULL) : 0;

    *count = *count < DEVICE_LIMIT ? *count : DEVICE_LIMIT;
    return error || !*count ? error : list(driver, count, devices);
}

static int list_drivers(uintptr_t function, uint32_t *count, void **drivers)
{
    int (*list)(uint32_t *, void **) = (int (*)(uint32_t *, void **))function;
    int error = list(count, NULL);

    *count = *count < DRIVER_LIMIT ? *count : DRIVER_LIMIT;
    return error || !*count ? error : list(count, drivers);
}

int handles_count(const struct handle_functions *functions, int *count, int ordinal, void **found)
{
    void *drivers[DRIVER_LIMIT];
    uint32_t driver_count = 0;
    int error = list_drivers(functions->drivers, &driver_count, drivers);

    *count = 0;
    for (uint32_t driver = 0; !error && driver < driver_count; driver++) {
        void *devices[DEVICE_LIMIT];
        uint32_t device_count = 0;

        error = list_devices(functions->devices, drivers[driver], &device_count, devices);
        for (uint32_t i = 0; !error && i < device_count; i++) {
            struct handle_properties properties;

            /* The driver of an NPU is listed too, and the mask is not for that. */
            error = handle_read_properties(functions->properties, devices[i], &properties);
            if (properties.device_type == TYPE_GPU && (*count)++ == ordinal && found)
                *found = devices[i];
        }
    }
    return error;
}
