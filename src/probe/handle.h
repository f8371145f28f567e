/* Loads a vendor's runtime into this process and calls it. Devices are named by their ordinals. */
#pragma once

#include "core/plan/plan.h"
#include "probe/locate.h"
#include "registry/query.h"

enum {
    DEVICE_NAME_SIZE = 256,
    DEVICE_PCI_ADDRESS_SIZE = 32,
};

/** A device's description, in printable ASCII. A field is "" if the runtime cannot give it. */
struct device {
    char name[DEVICE_NAME_SIZE];
    char pci_address[DEVICE_PCI_ADDRESS_SIZE]; /**< `0000:03:00.0` */
    char uuid[DEVICE_UUID_SIZE];               /**< `GPU-...`, as a mask would name it. */
};

/** What a runtime call returned: the vendor's error code (0 is success) and the function's name. */
struct call_result {
    int error;
    const char *function;
};

struct runtime_handle {
    const struct interface *api;
    const char *path;
    void *library;
    struct query_target target; /**< `api` and `library` again, as registry/query.h takes them. */
};

/**
 * Loads the library at @p location, never to be unloaded, and calls nothing in it. Returns 0,
 * -ENOENT if no runtime is installed, or -ELIBBAD. On an error it adds the cause to @p findings.
 */
int runtime_open(struct arena *arena, const struct vendor *vendor, struct site location,
                 struct runtime_handle *runtime, struct finding **findings);

/** The runtime's function @p name. NULL if it has none, or if @p name is NULL. */
void *runtime_function(const struct runtime_handle *runtime, const char *name);

/** Initialises the runtime if need be, and counts its devices. */
struct count_result runtime_count(const struct runtime_handle *runtime);

struct call_result runtime_describe(const struct runtime_handle *runtime, int ordinal,
                                    struct device *device);

/** `hipSetDevice gave error 101 (hipErrorInvalidDevice)`. Error 0 stands for a bad count. */
const char *runtime_error_text(struct arena *arena, const struct runtime_handle *runtime,
                               struct call_result returned);
