/*
 * Races, bounded and seeded. Each prints `on_N=COUNT` for every physical device N that got an
 * allocation, and `failed=COUNT` if any failed.
 */
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "scenario.h"

enum {
    DEVICE_LIMIT = 64,
    THREAD_LIMIT = 1000,
    SEED = 20,
};

static struct hip hip;
static atomic_int landings[DEVICE_LIMIT];
static atomic_int failures;
static atomic_bool stopping;
static pthread_barrier_t start_line;
static int rounds;

static void record(int physical)
{
    atomic_fetch_add_explicit(physical >= 0 && physical < DEVICE_LIMIT ? &landings[physical]
                                                                       : &failures,
                              1, memory_order_relaxed);
}

static void dawdle(unsigned *seed)
{
    for (int yields = rand_r(seed) % 3; yields > 0; yields--)
        sched_yield();
}

/** Runs @p work on @p count threads, giving each a pointer to its number. */
static void together(int count, void *(*work)(void *))
{
    static pthread_t threads[THREAD_LIMIT];
    static unsigned numbers[THREAD_LIMIT];

    require(count > 0 && count <= THREAD_LIMIT, "the number of threads");
    pthread_barrier_init(&start_line, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        numbers[i] = (unsigned)i;
        threads[i] = thread_start(work, &numbers[i]);
    }
    for (int i = 0; i < count; i++)
        thread_finish(threads[i]);
    pthread_barrier_destroy(&start_line);
}

static void interrupt_with(void (*visit)(void))
{
    __typeof__(toy_interrupt_with) *install =
        library_symbol(library_open(RUNTIME, RTLD_NOW), "toy_interrupt_with");

    install(visit);
}

static void *race_to_land(void *number)
{
    unsigned seed = SEED + *(unsigned *)number;

    pthread_barrier_wait(&start_line);
    dawdle(&seed);
    record(landing(&hip));
    return NULL;
}

static void first_call(void)
{
    hip = hip_open(RUNTIME);
    together(rounds, race_to_land);
}

static void after_selection(void)
{
    hip = hip_open(RUNTIME);
    hip.set_device(1);
    together(rounds, race_to_land);
}

static void *select_own_device(void *number)
{
    pthread_barrier_wait(&start_line);
    hip.set_device((int)*(unsigned *)number);
    for (unsigned i = 0; i <= *(unsigned *)number; i++)
        record(landing(&hip));
    return NULL;
}

/* Logical device N gets N + 1 allocations, so the counts tell the order too. */
static void own_devices(void)
{
    hip = hip_open(RUNTIME);
    together(rounds, select_own_device);
}

static void *land_each_round(void *unused)
{
    for (int i = 0; i < rounds; i++) {
        pthread_barrier_wait(&start_line);
        record(landing(&hip));
        pthread_barrier_wait(&start_line);
    }
    return unused;
}

static void follow(void)
{
    pthread_t pool[4];

    hip = hip_open(RUNTIME);
    pthread_barrier_init(&start_line, NULL, 4 + 1);
    for (int i = 0; i < 4; i++)
        pool[i] = thread_start(land_each_round, NULL);
    for (int i = 0; i < rounds; i++) {
        hip.set_device(i % 2);
        pthread_barrier_wait(&start_line);
        pthread_barrier_wait(&start_line);
    }
    for (int i = 0; i < 4; i++)
        thread_finish(pool[i]);
}

/* It adds nothing to the loader's own lock, but ThreadSanitizer cannot see that one. */
static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;

static void *load(const char *name, int flags)
{
    pthread_mutex_lock(&loader_lock);
    void *library = library_open(name, flags);
    pthread_mutex_unlock(&loader_lock);
    return library;
}

static void unload(void *library)
{
    pthread_mutex_lock(&loader_lock);
    dlclose(library);
    pthread_mutex_unlock(&loader_lock);
}

static void *load_and_land(void *number)
{
    unsigned seed = SEED + *(unsigned *)number;

    for (int i = 0; i < rounds; i++) {
        void *bystander = load(scenario_arguments[0], RTLD_NOW);
        void *runtime = load(rand_r(&seed) % 2 ? RUNTIME : scenario_arguments[1], RTLD_LAZY);
        const struct hip copy = hip_find(library_symbol, runtime);

        unload(bystander);
        record(landing(&copy));
        dawdle(&seed);
        unload(runtime);
    }
    return NULL;
}

/* Takes a library that is no runtime, and a second version of the runtime. */
static void reload(void)
{
    together(4, load_and_land);
}

static void *churn(void *unused)
{
    while (!stopping)
        worker_landing(&hip);
    return unused;
}

static int exit_with_landing(void)
{
    return landing(&hip);
}

static void forks(void)
{
    hip = hip_open(RUNTIME);
#ifdef __SANITIZE_THREAD__
    /* A fork inside this sanitizer's pthread_once() hangs the child, so start the runtime first. */
    landing(&hip);
#endif
    const pthread_t churners[] = {thread_start(churn, NULL), thread_start(churn, NULL)};

    for (int i = 0; i < rounds; i++) {
        const int status = in_child(exit_with_landing);

        record(WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    }
    stopping = true;
    thread_finish(churners[0]);
    thread_finish(churners[1]);
}

static void hold_once(void)
{
    static atomic_flag held = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&held)) {
        pthread_barrier_wait(&start_line);
        pthread_barrier_wait(&start_line);
    }
}

static void *land_once(void *unused)
{
    record(landing(&hip));
    return unused;
}

/* The child inherits a start-up that another thread began, and that nobody will finish. */
static void fork_in_start_up(void)
{
    hip = hip_open(RUNTIME);
    pthread_barrier_init(&start_line, NULL, 2);
    interrupt_with(hold_once);
    const pthread_t starter = thread_start(land_once, NULL);

    pthread_barrier_wait(&start_line);
    const int status = in_child(exit_with_landing);
    record(WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    pthread_barrier_wait(&start_line);
    thread_finish(starter);
}

static atomic_int interruptions;

static void on_signal(int number)
{
    (void)number;
    interruptions++;
}

static void raise_signal(void)
{
    raise(SIGUSR1);
}

static void signals(void)
{
    hip = hip_open(RUNTIME);
    signal(SIGUSR1, on_signal);
    interrupt_with(raise_signal);
    together(rounds, race_to_land);
    printf("interrupted=%d\n", interruptions > 0);
}

static void allocate_on_signal(int number)
{
    (void)number;
    record(landing(&hip)); // NOLINT(bugprone-signal-handler,cert-sig30-c): the toy allows it
}

static void raise_once_a_thread(void)
{
    static __thread bool raised;

    if (!raised) {
        raised = true;
        raise(SIGUSR1);
    }
}

/* The first hidden selection of each thread is interrupted by a handler that allocates. */
static void reentry(void)
{
    hip = hip_open(RUNTIME);
    hip.set_device(1);
    signal(SIGUSR1, allocate_on_signal);
    interrupt_with(raise_once_a_thread);
    together(rounds, land_once);
}

static void *land_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    record(landing(&hip));
    pthread_testcancel();
    return unused;
}

/* The toy has no cancellation point, so each thread must get its allocation before it ends. */
static void pending_cancellation(void)
{
    int cancelled = 0;

    hip = hip_open(RUNTIME);
    for (int i = 0; i < rounds; i++)
        cancelled += thread_finish(thread_start(land_while_cancelled, NULL)) == PTHREAD_CANCELED;
    printf("cancelled=%d\n", cancelled);
}

static void *die_in_runtime(void *unused)
{
    pthread_cancel(pthread_self());
    landing(&hip);
    pthread_testcancel();
    return unused;
}

/* A real runtime opens files as it starts. The threads that come after must not wait for ever. */
static void cancellation_in_runtime(void)
{
    hip = hip_open(RUNTIME);
    if (*scenario_arguments)
        hip.set_device(1);
    interrupt_with(pthread_testcancel);
    for (int i = 0; i < rounds; i++) {
        require(thread_finish(thread_start(die_in_runtime, NULL)) == PTHREAD_CANCELED, "cancel");
        record(worker_landing(&hip));
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"first-call", first_call},
        {"after-selection", after_selection},
        {"own-devices", own_devices},
        {"follow", follow},
        {"reload", reload},
        {"forks", forks},
        {"fork-in-start-up", fork_in_start_up},
        {"signals", signals},
        {"reentry", reentry},
        {"pending-cancellation", pending_cancellation},
        {"cancellation-in-runtime", cancellation_in_runtime},
        {NULL, NULL},
    };

    require(argc > 2, "usage: stress ROUNDS SCENARIO");
    rounds = (int)strtol(argv[1], NULL, 10);
    const int status = scenario_run(scenarios, argv + 2);

    for (int physical = 0; physical < DEVICE_LIMIT; physical++)
        if (landings[physical])
            printf("on_%d=%d\n", physical, landings[physical]);
    if (failures)
        printf("failed=%d\n", failures);
    return status;
}
