#include "shim/thread.h"

#include "core/arena.h"

/* Before glibc 2.34 it is in libpthread, which the shim must not bring in. */
#pragma weak pthread_create

_Thread_local struct thread thread;

struct launch {
    void *(*routine)(void *);
    void *argument;
    struct arena arena;
};

static void *run_marked(void *context)
{
    struct launch launch = *(struct launch *)context;

    arena_release(&launch.arena);
    thread.is_runtimes = true;
    return launch.routine(launch.argument);
}

int thread_create_marked(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    struct arena arena = {0};
    struct launch *launch = arena_alloc(&arena, sizeof *launch);

    if (!launch)
        return pthread_create(handle, attributes, routine, argument);
    *launch = (struct launch){routine, argument, arena};

    int error = pthread_create(handle, attributes, run_marked, launch);
    if (error)
        arena_release(&arena);
    return error;
}
