/* The variables that `visshim run` gives a command, and that `visshim env` prints. */
#pragma once

#include "core/plan/plan.h"

#define SHIM_FILE_NAME "libvisshim.so"

struct launch_request {
    /** The environment that the command would inherit without visshim. */
    char *const *environment;
    const struct machine *machine;
    /** The VISSHIM_* variables to add. */
    const struct edit *settings;
    /** The vendor whose masks to write and check. If NULL, the shim checks them later. */
    const struct vendor *vendor;
    /** Physical devices, as typed; NULL keeps the inherited mask. Requires `vendor`. */
    const char *list;
    /** The option that gave the list, such as "--visible", for messages and fixes. */
    const char *list_source;
    /**
     * In place of `list`: physical devices that the command itself has picked from the inherited
     * ones. They are not checked again, and they become the allocation even inside a wider one.
     */
    const struct mask *chosen;
    /** Stop Ray from rewriting the mask. Requires `vendor`. */
    bool ray;
    const char *shim_path;
};

struct launch {
    /** Every variable that the launch depends on, changed or not, and those that it removes. */
    struct edit *variables;
    /** The request's environment with those edits made. */
    char **environment;
    /** Findings that the shim could not report later. If they refuse, do not start the command. */
    struct finding *findings;
    /** The result is uncertain. Retry with the machine's `device_count` and `device_uuids`. */
    bool needs_device_list;
};

/** Returns 0 or -ENOMEM. A second launch from the resulting environment changes nothing. */
int launch_make(struct arena *arena, const struct launch_request *request, struct launch *launch);

/** Whether a nested launch under @p plan would record other inner masks (allocation.h). */
bool launch_narrows(const struct mask_plan *plan);
