#include "routes.h"

#include <dlfcn.h>
#include <string.h>

#include "job.h"

static const char *driver_route = "dlsym";
static void *other_runtime;

static void *load(const char *file)
{
    void *library = dlopen(file, RTLD_NOW);
    job_require(library, "cannot load", file);
    return library;
}

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    job_require(function, "no function", name);
    return function;
}

static bool route_is(const char *name)
{
    return strcmp(driver_route, name) == 0;
}

void route_driver(const char *route)
{
    driver_route = route;
}

void route_runtime(const char *file)
{
    other_runtime = *file ? load(file) : NULL;
}

void *runtime_function(const char *name, void *linked)
{
    return other_runtime ? find(other_runtime, name) : linked;
}

int driver_lookup(const char *name, int version, uint64_t flags, void **function, int *outcome)
{
    if (route_is("runtime"))
        return RUNTIME(cudaGetDriverEntryPointByVersion)(name, function, version, flags, outcome);

    void *library = load("libcuda.so.1");
    __typeof__(&cuGetProcAddress) first_form = find(library, "cuGetProcAddress");
    __typeof__(&cuGetProcAddress_v2) second_form = find(library, "cuGetProcAddress_v2");
    if (route_is("looked-up-lookup"))
        second_form("cuGetProcAddress", (void **)&first_form, 11030, 0, NULL);
    else if (route_is("looked-up-lookup-v2"))
        first_form("cuGetProcAddress", (void **)&second_form, 12000, 0);
    else
        job_require(route_is("lookup") || route_is("lookup-v2"), "no such lookup:", driver_route);
    return strstr(driver_route, "-v2") ? second_form(name, function, version, flags, outcome)
                                       : first_form(name, function, version, flags);
}

void *driver_function(const char *name, int version, const char *export, void *linked)
{
    void *function = linked;
    if (route_is("dlsym"))
        return find(load("libcuda.so.1"), export);
    if (!route_is("link"))
        driver_lookup(name, version, strstr(export, "_pt") ? CUDA_LOOKUP_PER_THREAD : 0, &function,
                      NULL);
    job_require(function, "no function", export);
    return function;
}
