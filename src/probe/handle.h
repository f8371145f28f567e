/* A vendor's runtime, opened in this process. Devices go by the runtime's own ordinals. */
#pragma once

#include "core/plan/plan.h"
#include "probe/locate.h"
#include "registry/query.h"

enum {
    DEVICE_NAME_SIZE = 256,
    DEVICE_PCI_ADDRESS_SIZE = 32,
};

/** Printable ASCII. A text is empty where the runtime has no function that gives it. */
struct device {
    char name[DEVICE_NAME_SIZE];
    char pci_address[DEVICE_PCI_ADDRESS_SIZE]; /**< `0000:03:00.0` */
    char uuid[DEVICE_UUID_SIZE];               /**< `GPU-...`, as a mask would name it. */
};

/** The outcome of some calls: the vendor's code, 0 for success, and the function that gave it. */
struct fault {
    int error;
    const char *function;
};

struct runtime_handle {
    const struct interface *api;
    const char *path;
    void *library;
    struct queried queried; /**< The same, for the functions of registry/query.h. */
};

/**
 * Loads the library at @p location for good, and calls nothing in it. Returns 0; -ENOENT if the
 * vendor has none installed; or -ELIBBAD. With either error it adds the cause to @p findings.
 */
int runtime_open(struct arena *arena, const struct vendor *vendor, struct site location,
                 struct runtime_handle *runtime, struct finding **findings);

/** The runtime's function @p name. NULL if it has none, or if @p name is NULL. */
void *runtime_function(const struct runtime_handle *runtime, const char *name);

/** Initialises the runtime if need be, and counts its devices. */
struct answer runtime_count(const struct runtime_handle *runtime);

struct fault runtime_describe(const struct runtime_handle *runtime, int ordinal,
                              struct device *device);

/** `hipSetDevice gave error 101 (hipErrorInvalidDevice)`. With no error, the count was at fault. */
const char *runtime_fault_text(struct arena *arena, const struct runtime_handle *runtime,
                               struct fault fault);
