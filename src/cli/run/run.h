/* The steps of `visshim run` and `visshim env`. run.c has the options, and calls these. */
#pragma once

#include "cli/command.h"
#include "core/plan/launch.h"
#include "probe/prediction.h"

/** Why the command cannot start. */
struct obstacle {
    int status; /**< The exit status; 0 if there is no obstacle. */
    const char *reason;
    const struct finding *findings;
    bool may_pass; /**< Waiting may help, as when the driver is still loading. */
};

/** An obstacle with exit status 125; none if @p reason is NULL. */
static inline struct obstacle obstacle_trouble(const char *reason)
{
    return (struct obstacle){.status = reason ? STATUS_LAUNCH_TROUBLE : 0, .reason = reason};
}

static inline struct obstacle obstacle_refusal(const struct finding *findings)
{
    return (struct obstacle){STATUS_REFUSED, "the mask is refused", findings, .may_pass = false};
}

/* expect.c: asking the runtime, --expect and --wait */

/** Asks the runtime what a program would see. A runtime that does not answer is an obstacle. */
struct obstacle launch_predict(struct arena *arena, struct probe_request request,
                               struct prediction *prediction);

struct expectation {
    bool asked; /**< One of the two flags was given. */
    int count;  /**< -1 for any number but 0. */
    int wait_ms;
    int64_t deadline_ms; /**< On the monotonic clock. */
    char announced[512]; /**< What the last line said that we wait for. */
};

/** Unsets VISSHIM_EXPECT and VISSHIM_WAIT, which would stop a nested run with fewer devices. */
void expectation_consume(struct arena *arena, struct edit **settings);

/**
 * Reads the two flags, or else their variables, and starts the clock. Returns 0, or an exit status
 * once it has said why.
 */
int expectation_read(const struct invocation *invocation, int count_flag, int wait_flag,
                     struct expectation *expectation);

/** Says what we wait for, unless we just said so, and pauses. Returns false if the time is up. */
bool expectation_wait(const struct invocation *invocation, struct expectation *expectation,
                      const struct obstacle *obstacle);

/** Asks the runtime of @p vendor, which may be NULL, what a program in @p environment would see. */
struct obstacle expectation_check(struct arena *arena, const struct expectation *expectation,
                                  const struct vendor *vendor, char *const *environment);

/* preload.c: if the loader cannot preload the shim, it only prints a warning. So we check. */

/** The real path of the shim that came with this executable; NULL, with @p problem, if unfit. */
const char *launch_find_shim(struct arena *arena, const char **problem);

/** Adds `not-hooked` if the shim cannot be preloaded into the program called @p name. */
void launch_check_command(struct arena *arena, const char *name, struct finding **findings);

/* prepare.c */

/** Finds the vendor, makes the launch and checks @p expectation, once. */
struct obstacle launch_try(struct arena *arena, struct launch_request request,
                           const struct expectation *expectation, struct launch *launch);

/** Prints findings where the shim would print them. */
void launch_print_findings(struct arena *arena, const struct finding *findings);

/** The same for findings that stop nothing, unless the launch's settings ask for silence. */
void launch_report(struct arena *arena, const struct launch *launch,
                   const struct finding *findings);

/* ranks.c */

#define BY_RANK_KEYWORDS "rank|closest"

/** Whether @p list, the value of --visible or NULL, is `rank` or `closest`. */
static inline bool list_is_by_rank(const char *list)
{
    return list && keywords_find(BY_RANK_KEYWORDS, list) >= 0;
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

/* namespace.c */

/** @p paths ends with NULL. */
bool paths_include(const char *const *paths, const char *path);

/**
 * Enters a mount namespace in which the @p hidden device nodes are gone. Without the right to, it
 * enters a user namespace too, where the uid and gid are the same. The process must have one
 * thread. Returns NULL, or what went wrong; the process is then fit only to exit.
 */
const char *namespace_hide(struct arena *arena, const struct node_map *map,
                           const char *const *hidden);

/* env_format.c */

#define ENV_FORMATS "sh|env-file|json|slurm"
enum env_format {
    FORMAT_SH,
    FORMAT_ENV_FILE,
    FORMAT_JSON,
    FORMAT_SLURM,
};

/** Prints all of @p variables or none. Returns 0, or an exit status once it has said why. */
int env_format_print(const struct invocation *invocation, enum env_format format,
                     const struct edit *variables);
