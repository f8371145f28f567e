/* The steps of `visshim run` and `visshim env`. run.c has the options, and calls these. */
#pragma once

#include "cli/command.h"
#include "cli/run/expect.h"
#include "core/plan/launch.h"
#include "probe/prediction.h"

/* prepare.c */

/** Finds the vendor, makes the launch and checks @p expectation, once. */
struct obstacle launch_try(struct arena *arena, struct launch_request request,
                           const struct expectation *expectation, struct launch *launch);

/** Asks the runtime what a program in @p environment would see, and describes each device. */
struct obstacle launch_predict(struct arena *arena, const struct vendor *vendor,
                               char *const *environment, struct prediction *prediction);

/** Prints findings where the shim would print them. */
void launch_print_findings(struct arena *arena, const struct finding *findings);

/** The same for findings that stop nothing, unless the launch's settings ask for silence. */
void launch_report(struct arena *arena, const struct launch *launch,
                   const struct finding *findings);

/* ranks.c */

/** Whether @p list, the value of --visible or NULL, is `rank` or `closest`. */
static inline bool list_is_by_rank(const char *list)
{
    return list && (text_means(list, "rank") || text_means(list, "closest"));
}

/** The one device for this rank, among those that @p inherited leaves. */
struct obstacle rank_choose(struct arena *arena, const struct plan_inputs *inherited, bool closest,
                            struct mask *chosen, struct finding **findings);

/* isolate.c */

/**
 * Leaves this process with the launch's devices alone, and renumbers `launch->environment` for
 * that. Returns 0, or an exit status once it has said why; the command must not start then.
 */
int isolate_launch(const struct invocation *invocation, const struct launch_request *request,
                   struct launch *launch);

/* env_format.c */

/** The format called @p typed. If there is none, says so and gives NULL. */
const struct env_format *env_format_find(const struct invocation *invocation, const char *typed);

/** Prints all of @p variables or none. Returns 0, or an exit status once it has said why. */
int env_format_print(const struct invocation *invocation, const struct env_format *format,
                     const struct edit *variables);
