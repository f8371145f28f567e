/* One vendor's runtime, for the life of the process: it starts once, whoever opens it. */
#pragma once

#include <sys/types.h>

#include "probe/handle.h"

/** Constant once session_start() has returned, but for the arena and the findings. */
struct session {
    const struct vendor *vendor;
    const char *typed_name; /**< Of a vendor that is not in the registry. */
    struct arena arena;

    struct runtime_handle runtime;
    char *const *typed_masks; /**< Before any repair, to tell a later change by. */
    struct mask_plan plan;
    struct numbering numbering;
    struct finding *findings; /**< Less those that the shim has to tell. */

    int status;       /**< What session_start() returns. */
    int vendor_error; /**< The runtime's code behind it. */
    int default_logical;
    pid_t starter; /**< The process that started it; 0 until one has. */
    bool hooked;   /**< The shim stands between us and the runtime, whose ordinals are logical. */
    bool late;     /**< The runtime had started under another mask than the plan's. */
};

struct visshim_platform {
    struct session *session;
};

struct session *session_of(const struct vendor *vendor, const char *typed_name);

/** Starts the runtime if need be. Returns the count, or an error as visshim_device_count(). */
int session_start(struct session *session);

/** Records @p fault for visshim_vendor_error(), and as a finding. Returns -EIO. */
int session_fail(struct session *session, int logical, struct fault fault);

void session_note_bad_index(struct session *session, const char *function, int logical);
