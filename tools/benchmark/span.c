#include "span.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SAMPLE_LIMIT = 4096,
    LOOP_SAMPLES = 15,
};

static long samples[SAMPLE_LIMIT];
static int sample_count;

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static int compare(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

void span_fail(const char *what)
{
    fprintf(stderr, "the workload needs %s\n", what);
    exit(1);
}

void span_run(void (*work)(void))
{
    span_require(sample_count < SAMPLE_LIMIT, "fewer samples");

    const long start = now();
    work();
    const long end = now();
    samples[sample_count++] = end - start;
}

void span_report(const char *name, int items_per_sample)
{
    qsort(samples, (size_t)sample_count, sizeof *samples, compare);
    printf("%s %d %d %ld\n", name, sample_count, items_per_sample, samples[sample_count / 2]);
    sample_count = 0;
}

void span_repeat(const char *name, void (*loop)(void))
{
    /* Callgrind finds these two by name, so they must not be inlined. */
    void (*volatile run)(void (*)(void)) = span_run;
    void (*volatile report)(const char *, int) = span_report;

    loop();
    for (int sample = 0; sample < LOOP_SAMPLES; sample++)
        run(loop);
    report(name, SPAN_LOOP_ITEMS);
}
