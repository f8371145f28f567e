/* The findings that come from what a running program does. Each function appends one. */
#pragma once

#include "core/bind/choice.h"

/** @p function was given @p logical, which is out of range, and failed. */
void finding_bad_ordinal(struct arena *arena, struct finding **findings,
                         const struct mask_plan *plan, const struct numbering *numbering,
                         const char *function, int logical);

/** The chooser's preset is out of range. */
void finding_bad_preset(struct arena *arena, struct finding **findings,
                        const struct mask_plan *plan, const struct numbering *numbering,
                        const struct chooser *chooser);

/** @p name is now @p value. @p initialiser, a file, made the first call, to @p function. */
void finding_late_mask(struct arena *arena, struct finding **findings, const struct mask_plan *plan,
                       const char *name, const char *value, const char *initialiser,
                       const char *function);

/** A thread is left on the default. @p logical is CHOICE_NONE unless only `warn` kept it there. */
void finding_unbound_thread(struct arena *arena, struct finding **findings,
                            const struct interface *api, const char *function, int logical);

/** The thread @p thread_id uses @p logical only because another worker has selected it. */
void finding_thread_moved(struct arena *arena, struct finding **findings, const char *function,
                          int logical, int thread_id);

/** Code in @p library, which may be NULL, has opened @p logical, which is not meant for it. */
void finding_stray_context(struct arena *arena, struct finding **findings,
                           const struct mask_plan *plan, const struct numbering *numbering,
                           const struct chooser *chooser, int logical, const char *function,
                           const char *library);

void finding_forked(struct arena *arena, struct finding **findings, const char *function);

void finding_not_hooked(struct arena *arena, struct finding **findings, const char *library,
                        const char *cause);
