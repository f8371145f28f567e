/* What the files behind visshim.h share. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "probe/handle.h"
#include "util/scope.h"
#include "visshim.h"

/**
 * One start of a vendor's runtime. No lock guards it, since any could deadlock with the loader's:
 * threads that race each start the runtime, and the first to publish its session wins. From then on
 * it is never freed, and only `later` changes.
 */
struct session {
    const struct vendor *vendor;
    struct runtime_handle runtime;
    char *const *typed_masks; /**< Before any repair, to tell a later change by. */
    struct mask_plan plan;
    struct numbering numbering;
    struct finding *findings;                          /**< Less those that the shim reports. */
    struct finding *_Atomic later[FINDING_CODE_COUNT]; /**< What was found after the start. */

    int status;       /**< The count, or an error as visshim_device_count(). */
    int vendor_error; /**< The runtime's code behind it. */
    int default_logical;
    pid_t starter;
    bool hooked; /**< The shim stands between us and the runtime, whose ordinals are logical. */
    bool late;   /**< The runtime had started under another mask than the plan's. */
};

struct visshim_platform {
    const struct vendor *vendor;
    char name[]; /**< As typed; empty if the vendor was detected. */
};

/** The latest start, which is the last if its status is a count. NULL before the first. */
struct session *session_of(const struct visshim_platform *platform);

/** Starts the runtime, unless it works already or is refused. Returns the status. */
int session_start(const struct visshim_platform *platform);

/** Records @p fault for visshim_vendor_error(), and as a finding. Returns -EIO. */
int session_fail(struct session *session, int logical, struct fault fault);

void session_note_bad_index(struct session *session, const char *function, int logical);

/* From vendors.c: reading what a caller names. Each returns 0, or the errno of visshim.h. */

int vendors_look_up(const char *name, const struct vendor **vendor);
int mask_accept(struct arena *arena, const struct vendor *vendor, const char *text,
                struct mask *mask);

/* From preload.c: the shim, if the process has it. */

/** Whether @p function, a runtime's, is one of the shim's stubs. */
bool preload_has_hooked(void *function);

/** As visshim_preload_finding(). Without the shim there is none. */
int preload_finding(int index, const char **code, const char **message, const char **fix);

bool preload_has_found(enum finding_code code);

/**
 * From redirect.c. As runtime_count(), while getenv() and `environ` give the planned mask to the
 * runtime's own libraries. `missed_view` in the answer tells that they asked for no variable.
 */
struct answer redirect_and_count(const struct runtime_handle *runtime,
                                 const struct mask_plan *plan);
