/* The findings that come from what a running program does. Each function appends one. */
#pragma once

#include "core/bind/choice.h"

/** One call of the runtime that has gone wrong. A finding reads only the fields that it needs. */
struct faulty_call {
    enum finding_code code;
    const struct mask_plan *plan;
    const struct numbering *numbering;
    const struct chooser *chooser;
    const struct interface *api;
    const char *function; /**< NULL for a `bad-ordinal` that comes from VISSHIM_DEVICE. */
    const char *library;  /**< The file that made the call, or NULL. */
    int thread_id;
    /**
     * FINDING_BAD_ORDINAL      the index that is out of range
     * FINDING_UNBOUND_THREAD   the device that `warn` has not bound the thread to, or CHOICE_NONE
     * FINDING_THREAD_MOVED     the thread's device
     * FINDING_STRAY_CONTEXT    the device that the call has opened
     * FINDING_RUNTIME_ERROR    the vendor's error, with which binding the thread has failed
     *
     * FINDING_FORKED and FINDING_BAD_SETTING (VISSHIM_DEVICE=rank has no rank) need none.
     */
    int number;
};

void finding_for_call(struct arena *arena, struct finding **findings,
                      const struct faulty_call *call);

/** `late-mask`: @p name became @p value after the file @p initialiser had called @p function. */
void finding_late_mask(struct arena *arena, struct finding **findings, const struct mask_plan *plan,
                       const char *name, const char *value, const char *initialiser,
                       const char *function);
