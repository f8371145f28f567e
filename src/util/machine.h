/* What the core may ask of a machine, and the answers of the one that this process runs on. */
#pragma once

#include "util/arena.h"

/** The few facts about a machine that the core may need. It calls the functions only if it must. */
struct machine {
    const char *(*host_name)(struct arena *arena);
    bool (*has_node)(const char *path);
    /** How many devices the runtime shows when no mask is set; 0 if that is not known. */
    int device_count;
    /** The devices' UUIDs by physical index, ended by NULL; or NULL if they are not known. */
    const char *const *device_uuids;
    /** If set, the machine has this vendor's devices and no others; has_node is not asked. */
    const struct vendor *assumed;
};

extern const struct machine this_machine;
