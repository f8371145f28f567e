#include "shim/runtime/thread.h"

#include <pthread.h>

#include "util/arena.h"

_Thread_local struct thread thread;

static __typeof__(pthread_create) *_Atomic real_create;

struct launch {
    void *(*routine)(void *);
    void *argument;
    struct arena arena;
};

static void *run_marked(void *context)
{
    struct launch launch = *(struct launch *)context;

    arena_release(&launch.arena);
    thread.kind = THREAD_RUNTIMES;
    return launch.routine(launch.argument);
}

static int create_marked(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    struct arena arena = {0};
    struct launch *launch = arena_alloc(&arena, sizeof *launch);

    if (!launch)
        return real_create(handle, attributes, routine, argument);
    *launch = (struct launch){routine, argument, arena};

    int error = real_create(handle, attributes, run_marked, launch);
    if (error)
        arena_release(&arena);
    return error;
}

uintptr_t thread_creator(uintptr_t real)
{
    real_create = (__typeof__(pthread_create) *)real;
    return (uintptr_t)create_marked;
}
