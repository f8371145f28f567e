/* What the shim says about a running program. Each kind of finding is told once per runtime. */
#pragma once

#include "shim/runtime/runtime.h"

/** The findings of a library that has just started, and under `info` its table of devices. */
void report_started(const struct call *call, const char *reason);

/**
 * Looks for a mask that has changed since it was fixed. With @p looks_closely it also finds one
 * that was written to `environ` directly, as Perl does.
 */
void explain_late_mask(const struct call *call, bool looks_closely);

void explain_bad_ordinal(const struct call *call, int logical);
void explain_bad_preset(const struct call *call);
void explain_unbound_thread(const struct call *call, int logical);
void explain_thread_moved(const struct call *call, int logical);
/** The file at @p caller has opened @p logical, in @p function. */
void explain_stray_context(const struct call *call, int logical, const char *function,
                           const void *caller);
void explain_failed_binding(const struct call *call, int error);
void explain_no_rank(const struct call *call);
void explain_forked(const struct call *call);
/** For VISSHIM_LOG=info. */
void explain_bound(const struct call *call, int logical);
