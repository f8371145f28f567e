/*
 * The measured parts of a workload. Callgrind counts the instructions inside span_run() and dumps
 * them at each span_report(), so one program serves for both time and instructions.
 */
#pragma once

/** Runs @p work as one sample. Samples may come from any thread, one at a time. */
void span_run(void (*work)(void));

/** Prints `NAME SAMPLES ITEMS NANOSECONDS` for the samples so far, with their median time. */
void span_report(const char *name, int items_per_sample);

/** Calls @p loop, which does SPAN_LOOP_ITEMS items, to warm up and then for several samples. */
void span_repeat(const char *name, void (*loop)(void));

/** Exits with a message unless @p holds: a workload that went wrong has measured nothing. */
#define span_require(holds, what) ((holds) ? (void)0 : span_fail(what))
_Noreturn void span_fail(const char *what);

enum {
    SPAN_LOOP_ITEMS = 2000,
};

/** Defines a loop for span_repeat(). The statement may use `item`. Loops are aligned alike. */
#define SPAN_LOOP(name, statement)                         \
    __attribute__((aligned(64))) static void name(void)    \
    {                                                      \
        for (int item = 0; item < SPAN_LOOP_ITEMS; item++) \
            (statement);                                   \
    }
