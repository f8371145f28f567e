/* Whose environment `doctor` examines: its own, a file's or a running process's. */
#pragma once

#include "cli/command.h"
#include "cli/doctor/lines.h"
#include "cli/doctor/process.h"
#include "cli/envfile/envfile.h"
#include "core/record/record.h"

struct env_file {
    const char *path;  /**< As it was typed. */
    const char *shown; /**< Printable. */
    struct envfile parsed;
};

struct target {
    char *const *environment;
    const char *origin; /**< A printable phrase; NULL for this process. */
    bool is_shimmed;    /**< The shim is loaded or, for a file, named in its LD_PRELOAD. */
    const struct process *process; /**< NULL unless it is another process. */
    const struct record *record;   /**< NULL unless that process has one. */
    bool is_wiped;                 /**< It has overwritten the environment that it started with. */
    /** NULL unless it is one of the environments of a file. */
    const struct env_file *file;
    struct file_environment *place;
    struct line *notes;
    struct finding *findings;
};

void target_from_self(struct arena *arena, struct target *target);

bool target_preloads_shim(char *const *environment);

/** Adds what is wrong with how the process was started, or makes doctor unsure of it. */
void target_note_process(struct arena *arena, struct target *target);

/** Returns 0, or an exit status once it has said what is wrong. */
int target_from_process(const struct invocation *invocation, const char *pid,
                        struct target *target);
