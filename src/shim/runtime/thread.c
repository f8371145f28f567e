#include "shim/runtime/thread.h"

#include <pthread.h>

_Thread_local struct thread thread;
_Atomic uint32_t hook_epoch = 1;
_Atomic uintptr_t thread_clock_function;

void hook_epoch_advance(void)
{
    uint32_t epoch = hook_epoch;

    while (!atomic_compare_exchange_weak(&hook_epoch, &epoch, epoch + 1 ? epoch + 1 : 1)) {
    }
}

/* Linux makes a thread's clock id as `~tid << 3 | flags`, so the tid can be read from it. */
int thread_id(void)
{
    __typeof__(pthread_getcpuclockid) *clock_of = (void *)thread_clock_function;
    clockid_t clock;

    return clock_of && clock_of(pthread_self(), &clock) == 0 ? ~(clock >> 3) : 0;
}

static __typeof__(pthread_create) *_Atomic real_create;

struct thread_start {
    void *(*routine)(void *);
    void *argument;
    struct arena arena;
};

static void *run_marked(void *context)
{
    struct thread_start start = *(struct thread_start *)context;

    arena_release(&start.arena);
    thread.kind = THREAD_INTERNAL;
    return start.routine(start.argument);
}

static int create_marked(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    struct arena arena = {0};
    struct thread_start *start = arena_alloc(&arena, sizeof *start);

    if (!start)
        return real_create(handle, attributes, routine, argument);
    *start = (struct thread_start){routine, argument, arena};

    int error = real_create(handle, attributes, run_marked, start);
    if (error)
        arena_release(&arena);
    return error;
}

uintptr_t thread_creator(uintptr_t real)
{
    real_create = (__typeof__(pthread_create) *)real;
    return (uintptr_t)create_marked;
}
