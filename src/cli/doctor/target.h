/* Whose environment `doctor` examines: its own, a file's or a running process's. */
#pragma once

#include "cli/command.h"
#include "cli/doctor/lines.h"
#include "cli/doctor/process.h"
#include "core/finding.h"

struct subject {
    char *const *environment;
    const char *origin; /**< A printable phrase; NULL for this process. */
    bool is_shimmed;    /**< The shim is loaded or, for a file, named in its LD_PRELOAD. */
    const struct process *process; /**< NULL unless it is another process. */
    struct line *notes;
    struct finding *findings;
};

void subject_from_self(struct arena *arena, struct subject *subject);

/* These two return 0, or an exit status once they have said what is wrong. */

/** A @p path of `-` is standard input. */
int subject_from_file(const struct invocation *invocation, const char *path,
                      struct subject *subject);

int subject_from_process(const struct invocation *invocation, const char *pid,
                         struct subject *subject);
