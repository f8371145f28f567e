/* --expect and --wait: whether the devices are there, and the time left to wait for them. */
#pragma once

#include <stdint.h>

#include "cli/command.h"
#include "core/findings/finding.h"
#include "util/environment.h"

struct expectation {
    bool asked; /**< One of the two flags was given. */
    int count;  /**< -1 for any number but 0. */
    int wait_ms;
    int64_t deadline_ms; /**< On the monotonic clock. */
    char announced[512]; /**< What the last line said that we wait for. */
};

/** Why the command cannot start. */
struct obstacle {
    int status; /**< The exit status; 0 if there is no obstacle. */
    const char *reason;
    const struct finding *findings;
    bool may_pass; /**< A driver that comes late would remove it. */
};

/** An obstacle with exit status 125; none if @p reason is NULL. */
static inline struct obstacle obstacle_trouble(const char *reason)
{
    return (struct obstacle){.status = reason ? STATUS_LAUNCH_TROUBLE : 0, .reason = reason};
}

/** Removes the two variables: they would stop a `visshim run` inside that narrows the mask. */
void expectation_consume(struct arena *arena, struct edit **settings);

/**
 * Reads the two flags, or else their variables, and starts the clock. Returns 0, or an exit status
 * once it has said why.
 */
int expectation_read(const struct invocation *invocation, int count_flag, int wait_flag,
                     struct expectation *expectation);

/** Asks the runtime of @p vendor, which may be NULL, what a program in @p environment would see. */
struct obstacle expectation_check(struct arena *arena, const struct expectation *expectation,
                                  const struct vendor *vendor, char *const *environment);

/** Says what we wait for, if that is news, and pauses. Returns false if the time is up. */
bool expectation_wait(const struct invocation *invocation, struct expectation *expectation,
                      const struct obstacle *obstacle);
