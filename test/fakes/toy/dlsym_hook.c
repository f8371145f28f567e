/* A preload that replaces dlsym, as overlays and GPU-sharing layers do, and counts HIP look-ups. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#ifdef __x86_64__
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

static atomic_int lookups;

void *dlsym(void *handle, const char *name)
{
    void *(*next)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", FIRST_VERSION);

    if (strcmp(name, "hipMalloc") == 0)
        lookups++;
    return next(handle, name);
}

__attribute__((destructor)) static void report(void)
{
    if (lookups)
        printf("lookups=%d\n", lookups);
}
