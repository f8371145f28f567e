/* What the shim says about a running program. Each kind of incident is told once per runtime. */
#pragma once

#include "shim/runtime.h"

/** The findings of a library that has just started, and under `info` its table of devices. */
void notice_started(const struct call *call, const struct settled *settled);

/** Looks for a mask that has changed since it was fixed. */
void notice_late_mask(const struct call *call);

void notice_bad_ordinal(const struct call *call, int logical);
void notice_bad_preset(const struct call *call);
void notice_unbound_thread(const struct call *call, int choice);
void notice_failed_binding(const struct call *call, int error);
void notice_forked(const struct call *call);
void notice_bound(const struct call *call, int logical);
