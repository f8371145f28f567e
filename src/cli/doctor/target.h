/* Whose environment `doctor` examines: its own, a file's or a running process's. */
#pragma once

#include "cli/command.h"
#include "cli/doctor/lines.h"
#include "cli/doctor/process.h"
#include "core/finding.h"

struct target {
    char *const *environment;
    const char *origin; /**< A printable phrase; NULL for this process. */
    bool is_shimmed;    /**< The shim is loaded or, for a file, named in its LD_PRELOAD. */
    const struct process *process; /**< NULL unless it is another process. */
    struct line *notes;
    struct finding *findings;
};

void target_from_self(struct arena *arena, struct target *target);

/* These two return 0, or an exit status once they have said what is wrong. */

/** A @p path of `-` is standard input. */
int target_from_file(const struct invocation *invocation, const char *path, struct target *target);

int target_from_process(const struct invocation *invocation, const char *pid,
                        struct target *target);
