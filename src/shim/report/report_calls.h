/* What the shim says about a running program. Each kind of finding is told once per runtime. */
#pragma once

#include "shim/runtime/runtime.h"

/** The findings of a library that has just started, and under `info` its table of devices. */
void report_started(const struct call *call, const char *reason);

/**
 * Looks for a mask that has changed since it was fixed. With @p looks_closely it also finds one
 * that was written to `environ` directly, as Perl does.
 */
void report_late_mask(const struct call *call, bool looks_closely);

void report_bad_ordinal(const struct call *call, int logical);
void report_bad_preset(const struct call *call);
void report_unbound_thread(const struct call *call, int choice);
void report_thread_moved(const struct call *call, int logical, int selector_id);
void report_failed_binding(const struct call *call, int error);
void report_no_rank(const struct call *call);
void report_forked(const struct call *call);
void report_bound(const struct call *call, int logical);
