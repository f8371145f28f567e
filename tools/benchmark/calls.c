/*
 * Workloads on the toy runtime. The main thread selects logical device 1, which is physical 6.
 *
 *   calls loops HOW ORDINAL  calls on a bound worker; the runtime must receive device 1 as ORDINAL
 *   calls threads HOW N      the first call of each of N threads, which all stay alive
 *   calls start HOW N        a process with one call, which must count N devices
 *
 * HOW is `by-hand` if workers are to select the device themselves, and else `preloaded`.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"
#include "span.h"

enum {
    LOGICAL = 1,
    PHYSICAL = 6,
    STACK_SIZE = 64 * 1024,
};

static bool is_by_hand;
static int number;
static int answer;
static int errors;
static size_t received;
static sem_t worker_done;

SPAN_LOOP(loop_plain, hipFree(NULL))
SPAN_LOOP(loop_get_device, hipGetDevice(&answer))
SPAN_LOOP(loop_ordinal, hipDeviceTotalMem(&received, LOGICAL))
SPAN_LOOP(loop_alternate, errors |= hipSetDevice(item & LOGICAL))
SPAN_LOOP(loop_count, hipGetDeviceCount(&answer))
SPAN_LOOP(loop_getenv, errors |= toy_read_setting() != NULL)

static void first_call(void)
{
    if (is_by_hand) {
        int current;

        hipGetDevice(&current);
        hipSetDevice(LOGICAL);
    }
    hipFree(NULL);
}

static void run_loops(void)
{
    first_call();
    span_repeat("plain", loop_plain);
    span_repeat("get-device", loop_get_device);
    span_require(answer == LOGICAL, "its worker bound");
    span_repeat("ordinal", loop_ordinal);
    span_require(received == (size_t)number, "another ordinal to reach the runtime");
    span_repeat("count", loop_count);
    span_repeat("alternate", loop_alternate);
    span_repeat("getenv", loop_getenv);
    /* Now it has opened one of the two, as PyTorch's guard for cuda:1 does. */
    hipMalloc(&(void *){NULL}, 1);
    span_repeat("guard", loop_alternate);
}

static void run_first_call(void)
{
    span_run(first_call);
}

static void *work(void *task)
{
    ((void (*)(void))task)();
    span_require(toy_physical() == PHYSICAL, "its worker on the main thread's device");
    sem_post(&worker_done);
    pause();
    return NULL;
}

static void on_new_thread(void (*task)(void))
{
    pthread_attr_t attributes;
    pthread_t worker;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    span_require(pthread_create(&worker, &attributes, work, (void *)task) == 0, "a thread");
    pthread_attr_destroy(&attributes);
    sem_wait(&worker_done);
}

int main(int argc, char **argv)
{
    span_require(argc == 4, "three arguments");
    is_by_hand = strcmp(argv[2], "by-hand") == 0;
    number = (int)strtol(argv[3], NULL, 10);
    if (strcmp(argv[1], "start") == 0) {
        hipGetDeviceCount(&answer);
        span_require(answer == number, "another count of devices");
        return 0;
    }

    sem_init(&worker_done, 0, 0);
    span_require(hipSetDevice(LOGICAL) == 0, "a second device");
    first_call();
    if (strcmp(argv[1], "loops") == 0) {
        on_new_thread(run_loops);
        span_require(!errors, "every call to succeed");
        return 0;
    }
    for (int started = 0; started < number; started++)
        on_new_thread(run_first_call);
    span_report("bind", 1);
    return 0;
}
