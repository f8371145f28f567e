/* A process on paper: the core's three steps, around a model of a runtime. */
#pragma once

#include "core/plan/plan.h"
#include "support.h"

enum {
    MODEL_DEVICES = 8,
};

struct process {
    /* The case. */
    const char *vendor;            /**< NULL for amd. */
    const struct machine *machine; /**< NULL for one without device nodes. */
    char *const *environment;      /**< At the start. */
    struct edit *set_in_main;      /**< Made before the first call to the runtime. */
    uint32_t neighbours;
    bool runtime_ignores_mask;
    int runtime_error;

    /* What process_run() makes of it. */
    struct mask_plan plan;
    struct numbering numbering;
    char *const *view; /**< The environment as the runtime reads it. */
    /** Where the model runtime puts each logical device: "4,6", "none", "refused" or "broken". */
    const char *devices;
    const char *codes;
};

/** @p environment after the repairs at load. */
char *const *repaired(char *const *environment, const struct machine *machine);

struct process *process_run(struct process *process);

/** Runs the case that the arguments initialise. */
#define RUN(...) process_run(&(struct process){__VA_ARGS__})

/** A table row: what a process that starts with `environment` ends up with. */
struct outcome {
    char *environment[ROW_VARIABLES];
    const char *devices;
    const char *codes;
};

/** Runs each row as @p base with that row's variables added. */
#define EXPECT_OUTCOMES(rows, ...) \
    expect_outcomes(rows, LENGTH(rows), (struct process){__VA_ARGS__})
void expect_outcomes(const struct outcome *rows, size_t count, struct process base);
