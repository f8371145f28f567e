/* A program that does what its arguments say. The steps are described in hip_job.c. */
#pragma once

#include <stdbool.h>

/** A run of command-line words. */
struct block {
    char **begin;
    char **end;
    const char *argument; /**< The text after the colon of the step that it follows, or empty. */
};

/** A step has a function of one kind or the other. An entry without a name ends a table. */
struct step {
    const char *name;
    /** @p argument is the text after the colon, or empty. */
    void (*run)(const char *key, const char *argument);
    /** Runs @p block somewhere else, and waits for it. */
    void (*run_block)(struct block *block);
};

extern const struct step runtime_steps[];
extern const struct step place_steps[];

/** Takes the step @p name, which must have no block. */
void job_take(const char *name, const char *key, const char *argument);

/** Ends the process if @p text is not a number. */
int job_number(const char *text);

void job_run(const struct block *block);

/** Prints one `key=value` line. */
void job_report(const char *key, const char *format, ...) __attribute__((format(printf, 2, 3)));

/** Ends the process with status 2. */
_Noreturn void job_fail(const char *complaint, const char *subject);

static inline void job_require(bool holds, const char *complaint, const char *subject)
{
    if (!holds)
        job_fail(complaint, subject);
}
