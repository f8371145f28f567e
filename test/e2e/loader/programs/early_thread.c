/*
 * A library whose constructor starts a thread that loads the runtime, and holds that thread in the
 * middle of relocating it until main(). The start-up callbacks in between run without the loader's
 * lock, and find a runtime on its list that must not yet be touched.
 */
#include "scenario.h"

static pthread_t loader;
static pthread_barrier_t checkpoint;

static void nothing(void)
{
}

/* The loader calls this to resolve the toy's reference. */
__attribute__((used)) static void (*hold_loader(void))(void)
{
    pthread_barrier_wait(&checkpoint);
    pthread_barrier_wait(&checkpoint);
    return nothing;
}

void toy_checkpoint(void) __attribute__((ifunc("hold_loader")));

static void *load(void *unused)
{
    const struct hip hip = hip_open(RUNTIME);

    select_and_report(&hip);
    return unused;
}

__attribute__((constructor)) static void construct(void)
{
    pthread_barrier_init(&checkpoint, NULL, 2);
    loader = thread_start(load, NULL);
    pthread_barrier_wait(&checkpoint);
}

int linked_run(char **arguments)
{
    (void)arguments;
    pthread_barrier_wait(&checkpoint);
    thread_finish(loader);
    return 0;
}
