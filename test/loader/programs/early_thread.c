/*
 * A library whose constructor starts a thread that loads runtimes while the loader is still
 * starting the program. Start-up callbacks run without the loader's lock, so the two race.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "scenario.h"

static pthread_t loader;

static void *load(void *unused)
{
    for (int i = 0; i < 20; i++) {
        void *runtime = library_open(RUNTIME, RTLD_NOW);
        const struct hip hip = hip_find(library_symbol, runtime);

        printf("%d", landing(&hip));
        dlclose(runtime);
    }
    return unused;
}

__attribute__((constructor)) static void construct(void)
{
    loader = thread_start(load, NULL);
}

int linked_run(char **arguments)
{
    (void)arguments;
    thread_finish(loader);
    return 0;
}
