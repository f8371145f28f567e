/* What a program would see with the shim, checked against what the runtime shows without a mask. */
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
    /** The runtime under no mask; the prediction's failure if that left nothing to ask. */
    struct probe unmasked;
    /** The software is installed and no device node exists, as in a container without its GPUs. */
    bool lacks_devices;
    /** The device nodes exist, and the runtime finds no device all the same. */
    bool has_idle_nodes;
    struct device_list with_shim;
    struct chooser chooser;

    /** The environment before any shim, in this process or a parent, repaired it. */
    char *const *typed;
    /** Set if the runtime was asked under `typed`, and answered otherwise than with the shim. */
    bool differs_without_shim;
    struct device_list without_shim;
    const struct finding *failure_without_shim;

    struct finding *findings;
};

/**
 * @p request must have `describe`; with no vendor, the answer is `no-runtime`. Returns 0, or a
 * negative errno if no child could run.
 */
int doctor_result_make(struct arena *arena, const struct probe_request *request,
                       const struct machine *machine, struct doctor_result *result);

/** Asks the runtime under `typed` too, where that can be done. It returns the same. */
int doctor_result_add_without_shim(struct doctor_result *result);

struct device_list devices_make(struct arena *arena, int count);

/** `4,6`; NULL if there is no device, or if one's physical index is not known. */
const char *devices_physical_list(struct arena *arena, const struct device_list *visible);

/** Where the table would be wider than @p width, each UUID gets a line of its own. */
void devices_print(struct arena *arena, const struct device_list *visible, int indent, int width);

json_t *devices_json(const struct device_list *visible);

/**
 * A phrase such as `6 of 8 can be opened`, which names the nodes that are denied, replaced or
 * hidden. Adds `node-denied` to @p findings if it applies. @p may_open says that the driver has
 * just answered, so that opening a node will not hang.
 */
const char *nodes_check(struct arena *arena, const struct vendor *vendor, bool may_open,
                        struct finding **findings);
