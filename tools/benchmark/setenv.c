/*
 * Many rounds of setenv and a call to the toy runtime. Prints /proc/self/smaps_rollup after a few
 * rounds and after ROUNDS more.
 *
 *   setenv WHEN WHAT ROUNDS
 *
 * WHEN is `before` or `after` the runtime starts. WHAT is `mask`, which takes a few values in turn,
 * or `other`, a variable that never has the same value twice.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"
#include "span.h"

enum {
    WARM_UP_ROUNDS = 100,
};

static bool has_started;
static bool sets_mask;

static void run_rounds(long first, long count)
{
    static const char *const masks[] = {"6,4", "4, 6", "4,6"};

    for (long round = first; round < first + count; round++) {
        char text[32];
        int answer;

        snprintf(text, sizeof text, "%ld", round);
        if (sets_mask)
            setenv("HIP_VISIBLE_DEVICES", masks[round % 3], 1);
        else
            setenv("ROUND", text, 1);
        span_require((has_started ? hipGetDeviceCount : hipRuntimeGetVersion)(&answer) == 0,
                     "every call to succeed");
    }
}

static void print_memory(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[256];

    span_require(file != NULL, "/proc");
    while (fgets(line, sizeof line, file))
        fputs(line, stdout);
    fclose(file);
}

int main(int argc, char **argv)
{
    span_require(argc == 4, "three arguments");
    has_started = strcmp(argv[1], "after") == 0;
    sets_mask = strcmp(argv[2], "mask") == 0;
    if (has_started)
        span_require(hipInit(0) == 0, "a device");
    run_rounds(0, WARM_UP_ROUNDS);
    print_memory();
    run_rounds(WARM_UP_ROUNDS, strtol(argv[3], NULL, 10));
    print_memory();
    return 0;
}
