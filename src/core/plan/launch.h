/* The variables that `visshim run` gives a command, and that `visshim env` prints. */
#pragma once

#include "core/plan/plan.h"

#define SHIM_FILE_NAME "libvisshim.so"

struct launch_request {
    /** What the command would inherit without us. */
    char *const *environment;
    const struct machine *machine;
    /** The VISSHIM_* variables to add. */
    const struct edit *settings;
    /** Whose masks to write and check. If NULL, the check is left to the shim. */
    const struct vendor *vendor;
    /** Physical devices, as typed; NULL keeps the inherited mask. It needs a vendor. */
    const char *list;
    /** What the user gave the list with, for messages and fixes. */
    const char *list_source;
    /**
     * In place of `list`: physical devices that the command itself has picked from the inherited
     * ones. They are not checked again, and they become the allocation even inside a wider one.
     */
    const struct mask *chosen;
    /** Stop Ray from rewriting the mask. It needs a vendor. */
    bool ray;
    const char *shim_path;
};

struct launch {
    /** Every variable that the launch rests on, changed or not, and those that it removes. */
    struct edit *variables;
    /** The request's environment with those edits made. */
    char **environment;
    /** What the shim could not say later. If findings_refuse(), the command must not start. */
    struct finding *findings;
    /** It is not sure without the machine's `device_count` and `device_uuids`. Try with those. */
    bool needs_device_list;
};

/** Launching again from the result changes nothing more. Returns 0 or -ENOMEM. */
int launch_make(struct arena *arena, const struct launch_request *request, struct launch *launch);

/** Whether a nested launch under @p plan would record other inner masks (allocation.h). */
bool launch_narrows(const struct mask_plan *plan);
