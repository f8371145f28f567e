/* Code that is linked to the runtime. It is built as several programs, and as plugins. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

/* Taking a function's address would bind it at load, and so never try the PLT. */
static int call_set_device(int logical)
{
    return hipSetDevice(logical);
}

static int call_allocate(void **memory, size_t size)
{
    return hipMalloc(memory, size);
}

static int call_attributes(struct hip_attributes *attributes, const void *memory)
{
    return hipPointerGetAttributes(attributes, memory);
}

static int call_pci_address(char *address, int size, int logical)
{
    return hipDeviceGetPCIBusId(address, size, logical);
}

static const struct hip called = {call_set_device, call_allocate, call_attributes,
                                  call_pci_address};

static void calls(void)
{
    select_and_report(&called);
}

#ifdef TAKES_ADDRESSES
static const struct hip in_data = {hipSetDevice, hipMalloc, hipPointerGetAttributes,
                                   hipDeviceGetPCIBusId};

static void data(void)
{
    select_and_report(&in_data);
    printf("equal=%d\n", dlsym(RTLD_DEFAULT, "hipMalloc") == (void *)hipMalloc);
}
#endif

static void by_default(void)
{
    const struct hip hip = hip_find(library_symbol, RTLD_DEFAULT);

    select_and_report(&hip);
}

static void by_next(void)
{
    const struct hip hip = hip_find(library_symbol, RTLD_NEXT);

    select_and_report(&hip);
}

static void by_handle(void)
{
    const struct hip hip = hip_open(RUNTIME);

    select_and_report(&hip);
}

static void main_alone(void)
{
    printf("main=%d\n", landing(&called));
}

static void worker_first(void)
{
    printf("worker=%d\n", worker_landing(&called));
}

static void version_first(void)
{
    int version = 0;

    hipRuntimeGetVersion(&version);
    if (*scenario_arguments)
        setenv("HIP_VISIBLE_DEVICES", *scenario_arguments, 1);
    select_and_report(&called);
}

static int select_in_child(void)
{
    select_and_report(&called);
    return 0;
}

static int work_in_child(void)
{
    worker_first();
    return 0;
}

static void fork_then_select(void)
{
    printf("status=%d\n", in_child(select_in_child));
}

static void select_then_fork(void)
{
    hipSetDevice(1);
    printf("status=%d\n", in_child(work_in_child));
}

static void self_call(void)
{
    char name[64] = "";
    const int error = hipDeviceGetName(name, sizeof name, 1);

    printf("error=%d\nname=%s\n", error, name);
}

static void describe_own_device(const char *key, const char *function)
{
    int (*describe)(char *, int) = dlsym(RTLD_DEFAULT, function);
    char name[64] = "failed";

    describe(name, sizeof name);
    printf("%s=%s\n", key, name);
}

static void inner_calls(void)
{
    require(hipSetDevice(1) == 0, "hipSetDevice failed");
    describe_own_device("tail_call", "hipToyDescribeByTailCall");
    describe_own_device("lookup", "hipToyDescribeByLookup");
}

static void *keep_errors(void *unused)
{
    require(!dlopen("libabsent.so", RTLD_NOW), "libabsent.so exists");
    errno = EDOM;
    const int physical = landing(&called);
    const int error = errno;
    const char *text = dlerror();

    printf("worker=%d\nerrno_kept=%d\n", physical, error == EDOM);
    printf("dlerror_kept=%d\n", text && strstr(text, "libabsent.so"));
    return unused;
}

static void errors(void)
{
    thread_finish(thread_start(keep_errors, NULL));
}

static void *land_on_this_stack(void *physical)
{
    *(int *)physical = landing(&called);
    return NULL;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    int physical = -1;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    require(pthread_create(&thread, &attributes, land_on_this_stack, &physical) == 0, "thread");
    thread_finish(thread);
    printf("worker=%d\n", physical);
}

static void report_at_exit(void)
{
    select_and_report(&called);
}

static void at_exit(void)
{
    atexit(report_at_exit);
}

static const struct scenario scenarios[] = {
    {"calls", calls},
#ifdef TAKES_ADDRESSES
    {"data", data},
#endif
    {"default", by_default},
    {"next", by_next},
    {"handle", by_handle},
    {"main-alone", main_alone},
    {"worker-first", worker_first},
    {"version-first", version_first},
    {"fork-then-select", fork_then_select},
    {"select-then-fork", select_then_fork},
    {"self-call", self_call},
    {"inner-calls", inner_calls},
    {"errors", errors},
    {"small-stack", small_stack},
    {"at-exit", at_exit},
    {NULL, NULL},
};

/* In a library that the program links, this runs before the constructor of any preload. */
__attribute__((constructor)) static void construct(void)
{
    char *arguments[] = {getenv("IN_CONSTRUCTOR"), NULL};

    if (*arguments)
        scenario_run(scenarios, arguments);
}

__attribute__((destructor)) static void destruct(void)
{
    char *arguments[] = {getenv("IN_DESTRUCTOR"), NULL};

    if (*arguments)
        scenario_run(scenarios, arguments);
}

int linked_run(char **arguments)
{
    return *arguments ? scenario_run(scenarios, arguments) : 0;
}
