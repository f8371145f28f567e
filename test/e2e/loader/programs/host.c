/* A program that links no runtime, and loads one or a plugin that does. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scenario.h"

#pragma weak hipFree

static void run_plugin(int flags)
{
    void *plugin = library_open(*scenario_arguments, flags);
    __typeof__(linked_run) *run = library_symbol(plugin, "linked_run");

    require(run(scenario_arguments + 1) == 0, "the plugin's scenario");
}

static void local_plugin(void)
{
    run_plugin(RTLD_LAZY | RTLD_LOCAL);
}

static void global_plugin(void)
{
    run_plugin(RTLD_NOW | RTLD_GLOBAL);
}

static void deep_plugin(void)
{
    run_plugin(RTLD_NOW | RTLD_DEEPBIND);
}

static void later_plugin(void)
{
    library_open(RUNTIME, RTLD_NOW);
    local_plugin();
}

/* A runtime that is itself deep-bound would not see the simulated GPUs. */
static void later_deep_plugin(void)
{
    library_open(RUNTIME, RTLD_NOW);
    deep_plugin();
}

static void by_dlsym(void)
{
    const struct hip hip = hip_open(RUNTIME);

    select_and_report(&hip);
}

static void before_another_load(void)
{
    const struct hip hip = hip_open(RUNTIME);

    library_open(*scenario_arguments, RTLD_NOW);
    select_and_report(&hip);
}

static void *versioned_symbol(void *library, const char *name)
{
    void *symbol = dlvsym(library, name, "hip_4.2");

    require(symbol, name);
    return symbol;
}

static void by_dlvsym(void)
{
    const struct hip hip = hip_find(versioned_symbol, library_open(RUNTIME, RTLD_LAZY));

    select_and_report(&hip);
}

static void *looked_up_symbol(void *look_up, const char *name)
{
    void *function = NULL;
    int status = 0;

    require(((__typeof__(hipGetProcAddress) *)look_up)(name, &function, 600, 0, &status) == 0,
            name);
    return function;
}

/* Asks the look-up function for itself first, as loaders of a driver do. */
static void by_look_up(void)
{
    void *exported = library_symbol(library_open(RUNTIME, RTLD_NOW), "hipGetProcAddress");
    const struct hip hip =
        hip_find(looked_up_symbol, looked_up_symbol(exported, "hipGetProcAddress"));

    select_and_report(&hip);
}

/* A thread cannot be started for another namespace's libc, so the main thread does the work. */
static void by_dlmopen(void)
{
    void *library = dlmopen(LM_ID_NEWLM, RUNTIME, RTLD_NOW);

    require(library, "dlmopen");
    const struct hip hip = hip_find(library_symbol, library);
    printf("main=%d\n", landing(&hip));
}

static void reload(void)
{
    void *library = library_open(RUNTIME, RTLD_NOW);
    struct hip hip = hip_find(library_symbol, library);

    if (*scenario_arguments)
        printf("first=%d\n", landing(&hip));
    dlclose(library);
    if (*scenario_arguments)
        printf("unloaded=%d\n", !dlopen(RUNTIME, RTLD_NOW | RTLD_NOLOAD));

    hip = hip_open(RUNTIME);
    printf("main=%d\nworker=%d\n", landing(&hip), worker_landing(&hip));
}

static void *land_on_both(void *pair)
{
    const struct hip *copies = pair;
    const int first = landing(&copies[0]);

    printf("first=%d\nsecond=%d\n", first, landing(&copies[1]));
    return NULL;
}

static void two_versions(void)
{
    struct hip copies[] = {hip_open(RUNTIME), hip_open(*scenario_arguments)};
    struct hip_attributes attributes;
    void *memory = NULL;

    copies[0].set_device(1);
    copies[1].set_device(1);
    thread_finish(thread_start(land_on_both, copies));
    copies[0].allocate(&memory, 1);
    printf("apart=%d\n", copies[1].attributes(&attributes, memory) == HIP_INVALID_VALUE);
}

static void each_runtime(void)
{
    for (char **name = scenario_arguments; *name; name++) {
        const struct hip hip = hip_open(*name);

        printf("%s=%d\n", *name, landing(&hip));
    }
}

static void describe(const char *key, const void *address)
{
    Dl_info info = {0};

    dladdr(address, &info);
    printf("%s=%.8s:%s+%td\n", key, strrchr(info.dli_fname, '/') + 1, info.dli_sname,
           (const char *)address - (const char *)info.dli_saddr);
}

static void address_owner(void)
{
    void *function = library_symbol(library_open(RUNTIME, RTLD_NOW), "hipGetDeviceCount");
    int (*describe_more)(const void *, Dl_info *, void **, int) = dlsym(RTLD_DEFAULT, "dladdr1");
    const ElfW(Sym) *symbol = NULL;
    const struct link_map *map = NULL;
    Dl_info info;

    describe("runtime", function);
    describe("libc", dlsym(RTLD_DEFAULT, "clearenv"));
    describe("inside", (const char *)dlsym(RTLD_DEFAULT, "getenv") + 1);
    /* musl has no dladdr1(). 1 is RTLD_DL_SYMENT, and 2 RTLD_DL_LINKMAP. */
    printf("entry=%d\n",
           !describe_more || (describe_more(function, &info, (void **)&symbol, 1) &&
                              describe_more(function, &info, (void **)&map, 2) && symbol &&
                              map->l_addr + symbol->st_value == (uintptr_t)function));
}

static void probes(void)
{
    printf("weak=%d\nbefore=%d\n", hipFree != NULL, dlsym(RTLD_DEFAULT, "hipSetDevice") != NULL);

    void *library = library_open(RUNTIME, RTLD_NOW | RTLD_LOCAL);
    printf("after=%d\n", dlsym(RTLD_DEFAULT, "hipSetDevice") != NULL);
    printf("absent=%d\n", dlsym(library, "hipStreamCreate") != NULL);
    printf("variable=%d\n", *(int *)library_symbol(library, "hipToyVariable"));
}

static void impostor(void)
{
    void *library = library_open(*scenario_arguments, RTLD_NOW);

    printf("count=%d\n", *(int *)library_symbol(library, "hipGetDeviceCount"));
    printf("set=%d\n", *(int *)library_symbol(library, "hipSetDevice"));
}

static void load_only(void)
{
    errno = 0;
    library_open(RUNTIME, RTLD_NOW);
    const int error = errno;

    printf("errno=%d\ndlerror=%d\n", error, dlerror() != NULL);
}

static int stay_in_loader(struct dl_phdr_info *object, size_t size, void *entered)
{
    (void)object;
    (void)size;
    pthread_barrier_wait(entered);
    pthread_barrier_wait(entered);
    return 1;
}

static void *walk_objects(void *entered)
{
    dl_iterate_phdr(stay_in_loader, entered);
    return NULL;
}

static struct hip inherited;

static int use_inherited(void)
{
    if (inherited.allocate)
        printf("main=%d\n", landing(&inherited));
    return 0;
}

/* Throwing a C++ exception takes the same lock, and a child can never release it. */
static void fork_in_loader(void)
{
    pthread_barrier_t entered;

    if (*scenario_arguments)
        inherited = hip_open(*scenario_arguments);
    pthread_barrier_init(&entered, NULL, 2);
    const pthread_t walker = thread_start(walk_objects, &entered);
    pthread_barrier_wait(&entered);
    printf("status=%d\n", in_child(use_inherited));
    pthread_barrier_wait(&entered);
    thread_finish(walker);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"local", local_plugin},
        {"global", global_plugin},
        {"deep", deep_plugin},
        {"later", later_plugin},
        {"later-deep", later_deep_plugin},
        {"dlsym", by_dlsym},
        {"dlsym-then-load", before_another_load},
        {"dlvsym", by_dlvsym},
        {"look-up", by_look_up},
        {"dlmopen", by_dlmopen},
        {"reload", reload},
        {"two-versions", two_versions},
        {"each", each_runtime},
        {"dladdr", address_owner},
        {"probes", probes},
        {"impostor", impostor},
        {"load-only", load_only},
        {"fork-in-loader", fork_in_loader},
        {NULL, NULL},
    };

    require(argc > 1, "usage: host SCENARIO");
    return scenario_run(scenarios, argv + 1);
}
