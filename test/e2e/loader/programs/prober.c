/* A library without start files, whose constructor tries an optional library and lets it go. */
#include <dlfcn.h>
#include <stdlib.h>

__attribute__((constructor)) static void try_optional_library(void)
{
    void *library = dlopen("libimpostor.so", RTLD_NOW);

    if (!library)
        abort();
    dlclose(library);
}
