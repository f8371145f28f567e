/*
 * Workloads of the loader.
 *
 *   loads dlsym           looks up a function of libc
 *   loads dlopen FILE...  opens those libraries, as one sample
 *   loads timer FILE      opens a library made of hook_timer.c, which takes the sample
 */
#include <dlfcn.h>
#include <string.h>

#include "span.h"

static void *libc;
static char **files;

SPAN_LOOP(loop_dlsym, span_require(dlsym(libc, "qsort") != NULL, "qsort"))

static void open_files(void)
{
    for (char **file = files; *file; file++)
        if (!dlopen(*file, RTLD_NOW))
            span_require(0, dlerror());
}

int main(int argc, char **argv)
{
    span_require(argc >= 2, "an argument");
    files = argv + 2;
    libc = dlopen("libc.so.6", RTLD_NOW);
    if (strcmp(argv[1], "dlsym") == 0) {
        span_repeat("dlsym", loop_dlsym);
        return 0;
    }
    if (strcmp(argv[1], "timer") == 0)
        open_files();
    else
        span_run(open_files);
    span_report(argv[1], 1);
    return 0;
}
