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
    bool may_retry; /**< Waiting may help, as when the driver is still loading. */
};

/** An obstacle with exit status 125; none if @p reason is NULL. */
static inline struct obstacle obstacle_trouble(const char *reason)
{
    return (struct obstacle){.status = reason ? STATUS_LAUNCH_TROUBLE : 0, .reason = reason};
}

static inline struct obstacle obstacle_refusal(const struct finding *findings)
{
    return (struct obstacle){STATUS_REFUSED, "the mask is refused", findings, .may_retry = false};
}

/* expect.c: asking the runtime, --expect and --wait */

/** Asks the runtime what a program would see. A runtime that does not answer is an obstacle. */
struct obstacle launch_predict(struct arena *arena, struct probe_request request,
                               struct prediction *prediction);

struct expectation {
    bool asked; /**< --expect or --wait was given, or its variable. */
    int count;  /**< The N of --expect; -1 means at least one device. */
    int wait_ms;
    int64_t deadline_ms; /**< On the monotonic clock. */
    char announced[512]; /**< The reason for waiting that was printed last. */
};

/** Unsets VISSHIM_EXPECT and VISSHIM_WAIT, which would stop a nested run with fewer devices. */
void expectation_consume(struct arena *arena, struct edit **settings);

/**
 * Reads --expect and --wait, or else VISSHIM_EXPECT and VISSHIM_WAIT, and sets the deadline.
 * Returns 0, or prints an error and returns an exit status.
 */
int expectation_read(const struct invocation *invocation, int count_flag, int wait_flag,
                     struct expectation *expectation);

/**
 * Prints the reason for waiting, if it is new, and sleeps for up to 500 ms. Returns false at once
 * if the time is up, or if waiting cannot help.
 */
bool expectation_wait(const struct invocation *invocation, struct expectation *expectation,
                      const struct obstacle *obstacle);

/** Checks that a program in @p environment would see the expected count. @p vendor may be NULL. */
struct obstacle expectation_check(struct arena *arena, const struct expectation *expectation,
                                  const struct vendor *vendor, char *const *environment);

/* preload.c: checks that the shim can be preloaded, since the loader only warns if it cannot. */

/** The path of the shim that came with this executable. If unusable: NULL, and sets @p problem. */
const char *launch_find_shim(struct arena *arena, const char **problem);

/** Adds `not-hooked` if the shim cannot be preloaded into the program called @p name. */
void launch_check_command(struct arena *arena, const char *name, struct finding **findings);

/* prepare.c */

/** One try to prepare the launch: finds the vendor, fills in @p launch, checks @p expectation. */
struct obstacle launch_try(struct arena *arena, struct launch_request request,
                           const struct expectation *expectation, struct launch *launch);

/** Prints findings as the shim does: to VISSHIM_LOG_FILE, or else to stderr. */
void launch_print_findings(struct arena *arena, const struct finding *findings);

/** As launch_print_findings(), for warnings. Silent under VISSHIM_LOG=quiet or VISSHIM_MODE=off. */
void launch_report(struct arena *arena, const struct launch *launch,
                   const struct finding *findings);

/* ranks.c */

#define BY_RANK_KEYWORDS "rank|closest"

/** Whether @p list, the value of --visible or NULL, is `rank` or `closest`. */
static inline bool list_is_by_rank(const char *list)
{
    return list && keywords_find(BY_RANK_KEYWORDS, list) >= 0;
}

/** Picks one device for this rank, among those that the @p inherited mask leaves. */
struct obstacle rank_choose(struct arena *arena, const struct plan_inputs *inherited, bool closest,
                            struct mask *chosen, struct finding **findings);

/* isolate.c */

/**
 * Hides all devices but the launch's from this process, and renumbers the masks in @p launch to
 * match. Returns 0, or prints an error and returns an exit status; the command must not start then.
 */
int isolate_launch(const struct invocation *invocation, const struct launch_request *request,
                   struct launch *launch);

/* namespace.c */

/** Whether @p path is in @p paths, which ends with NULL. */
bool paths_include(const char *const *paths, const char *path);

/**
 * Enters a mount namespace in which the @p hidden device nodes are gone. If it lacks the privilege,
 * it first enters a user namespace that keeps our uid and gid. The process must have one thread.
 * Returns NULL, or an error message; after an error the process must exit.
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

/** Prints all of @p variables and returns 0, or prints only an error and returns an exit status. */
int env_format_print(const struct invocation *invocation, enum env_format format,
                     const struct edit *variables);
