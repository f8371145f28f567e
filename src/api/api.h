/* Private declarations for the files that implement visshim.h. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "probe/handle.h"
#include "util/scope.h"
#include "visshim.h"

/**
 * The result of one try to start a vendor's runtime. There is no lock, since it could deadlock with
 * the loader's lock: threads that race each start the runtime, and the first to publish its session
 * wins. A published session is never freed, and only its `later` changes.
 */
struct session {
    const struct vendor *vendor;
    struct runtime_handle runtime;
    char *const *typed_masks; /**< The masks before any repair, to detect a later change. */
    struct mask_plan plan;
    struct numbering numbering;
    struct finding *findings;                          /**< Without those that the shim reports. */
    struct finding *_Atomic later[FINDING_CODE_COUNT]; /**< Findings after the start, by code. */

    int status;       /**< What visshim_device_count() returns: the count or an error. */
    int vendor_error; /**< The runtime's own code for that error. */
    int default_logical;
    pid_t starter; /**< The process that started the runtime, to detect a fork. */
    bool hooked;   /**< The shim has hooked the runtime, so its ordinals are logical indices. */
    bool late;     /**< The runtime was already started, under another mask than the plan's. */
};

struct visshim_platform {
    const struct vendor *vendor;
    char name[]; /**< As typed; empty if the vendor was detected. */
};

/** The vendor's latest session, or NULL before the first. A failed one may yet be replaced. */
struct session *session_of(const struct visshim_platform *platform);

/** Starts the runtime, unless it already works or the mask is refused. Returns the `status`. */
int session_start(const struct visshim_platform *platform);

/** Records a failed call for visshim_vendor_error(), and as a finding. Returns -EIO. */
int session_fail(struct session *session, int logical, struct call_result returned);

void session_note_bad_index(struct session *session, const char *function, int logical);

/* vendors.c: these check a caller's vendor name or mask. They return 0 or an error of visshim.h. */

int vendors_look_up(const char *name, const struct vendor **vendor);
int mask_accept(struct arena *arena, const struct vendor *vendor, const char *text,
                struct mask *mask);

/* preload.c: asking the shim, if it is loaded. */

/** Whether @p function, found in a runtime by dlsym(), is one of the shim's stubs. */
bool preload_has_hooked(void *function);

/** As visshim_preload_finding(), but returns -ENOENT if the shim is not loaded. */
int preload_finding(int index, const char **code, const char **message, const char **fix);

bool preload_has_found(enum finding_code code);

/**
 * redirect.c: as runtime_count(), but getenv() and `environ` show the planned mask to the runtime's
 * libraries. The answer has `missed_view` set if they never called the redirected getenv().
 */
struct count_result redirect_and_count(const struct runtime_handle *runtime,
                                       const struct mask_plan *plan);
