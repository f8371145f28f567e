/*
 * api-bind-cost: nanoseconds for hipSetDevice and for visshim_state_bind, as the best of
 * alternating rounds. Under callgrind, the cost of the two loop functions gives the same in
 * instructions.
 */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <time.h>
#include <visshim.h>

enum {
    CALLS = 2000,
    ROUNDS = 50,
};

static visshim_state *state;
static int failed;

__attribute__((noinline)) static void loop_set_device(void)
{
    for (int i = 0; i < CALLS; i++)
        failed |= (int)hipSetDevice(1);
}

__attribute__((noinline)) static void loop_bind(void)
{
    for (int i = 0; i < CALLS; i++)
        failed |= visshim_state_bind(state);
}

static void measure(void (*loop)(void), double *best)
{
    struct timespec from;
    struct timespec to;

    clock_gettime(CLOCK_MONOTONIC, &from);
    loop();
    clock_gettime(CLOCK_MONOTONIC, &to);

    double each =
        ((double)(to.tv_sec - from.tv_sec) * 1e9 + (double)(to.tv_nsec - from.tv_nsec)) / CALLS;
    if (*best == 0 || each < *best)
        *best = each;
}

int main(void)
{
    visshim_platform *platform;
    double set_device = 0;
    double bind = 0;

    if (visshim_platform_open(&platform, "amd") < 0 || visshim_state_new(&state, platform, 1) < 0)
        return 1;
    for (int round = 0; round < ROUNDS; round++) {
        measure(loop_set_device, &set_device);
        measure(loop_bind, &bind);
    }
    printf("calls=%d\nset_device_ns=%.1f\nbind_ns=%.1f\n", CALLS * ROUNDS, set_device, bind);
    visshim_state_free(state);
    visshim_platform_close(platform);
    return failed != 0;
}
