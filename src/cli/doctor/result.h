/* The facts behind doctor and list: the devices with the shim, without it, and with no mask. */
#pragma once

#include <jansson.h>

#include "core/bind/choice.h"
#include "probe/prediction.h"

enum {
    PHYSICAL_UNKNOWN = -1,
};

#define TIMEOUT_HELP "Wait this long for each answer of the runtime (30)."

struct visible_device {
    int physical;
    const struct device *description; /**< Never NULL. */
};

/** The devices that a program is shown, in logical order. */
struct device_list {
    int count;
    struct visible_device *devices;
};

struct doctor_result {
    struct arena *arena;
    const struct probe_request *request;

    struct prediction prediction;
    /** The runtime's answer with no mask. If it is missing or hangs, the prediction's failure. */
    struct probe unmasked;
    /** The software is installed and no device node exists, as in a container without its GPUs. */
    bool lacks_devices;
    /** The device nodes exist, but the runtime finds no device even with no mask. */
    bool has_idle_nodes;
    struct device_list with_shim;
    struct chooser chooser;

    /** The environment before any shim, in this process or a parent, repaired it. */
    char *const *typed;
    /** Set if the runtime gives another answer under `typed` than it does with the shim. */
    bool differs_without_shim;
    struct device_list without_shim;
    const struct finding *failure_without_shim;

    struct finding *findings;
};

/**
 * Asks the runtime and fills in @p result. @p request must have `describe`. With no vendor, the
 * finding is `no-runtime`. Returns 0, or a negative errno if no child process could run.
 */
int doctor_result_make(struct arena *arena, const struct probe_request *request,
                       const struct machine *machine, struct doctor_result *result);

/** Fills in `without_shim` by asking the runtime under `typed`. Returns as doctor_result_make(). */
int doctor_result_add_without_shim(struct doctor_result *result);

struct device_list devices_make(struct arena *arena, int count);

/** The physical indices, as `4,6`. NULL if there is no device, or if an index is not known. */
const char *devices_physical_list(struct arena *arena, const struct device_list *visible);

/** Prints a table of devices. If it is wider than @p width, each UUID gets a line of its own. */
void devices_print(struct arena *arena, const struct device_list *visible, int indent, int width);

json_t *devices_json(const struct device_list *visible);

/**
 * Checks the vendor's device nodes, and returns a summary such as `6 of 8 can be opened`, or NULL.
 * Adds `node-denied` to @p findings if it applies. Set @p may_open only if the driver has just
 * answered, so that opening a node will not hang.
 */
const char *nodes_check(struct arena *arena, const struct vendor *vendor, bool may_open,
                        struct finding **findings);
