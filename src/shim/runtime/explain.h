/* What the shim says about a running program. Each kind of finding is printed once per runtime. */
#pragma once

#include "shim/runtime/runtime.h"

/** The findings of a library that has just started, and under `info` its table of devices. */
void explain_start(const struct call *call, const char *reason);

/**
 * Looks for a mask that has changed since it was fixed. With @p looks_closely it also finds one
 * that was written to `environ` directly, as Perl does.
 */
void explain_late_mask(const struct call *call, bool looks_closely);

/** What has gone wrong in a call. The comments say what the number is that comes with it. */
enum trouble {
    TROUBLE_BAD_ORDINAL, /**< The index that the program gave. */
    TROUBLE_BAD_PRESET,
    TROUBLE_UNBOUND_THREAD, /**< The device that `warn` has not bound it to, or CHOICE_NONE. */
    TROUBLE_THREAD_MOVED,   /**< The thread's device. */
    TROUBLE_STRAY_CONTEXT,  /**< The device that the call has opened. */
    TROUBLE_FAILED_BINDING, /**< The vendor's error. */
    TROUBLE_NO_RANK,
    TROUBLE_FORKED,
};

/** Does not change errno. */
void explain(const struct call *call, enum trouble trouble, int number);

/** For VISSHIM_LOG=info: the shim has bound this thread to @p logical. */
void explain_bound(const struct call *call, int logical);
