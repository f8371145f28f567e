#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char **scenario_arguments;

void require(bool holds, const char *what)
{
    if (holds)
        return;

    const int error = errno;
    const char *loader_error = dlerror();

    fprintf(stderr, "%s: %s\n", what, loader_error ? loader_error : strerror(error));
    exit(2);
}

void *library_open(const char *name, int flags)
{
    void *library = dlopen(name, flags);

    require(library, name);
    return library;
}

void *library_symbol(void *library, const char *name)
{
    void *symbol = dlsym(library, name);

    require(symbol, name);
    return symbol;
}

pthread_t thread_start(void *(*work)(void *), void *argument)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, work, argument) == 0, "pthread_create");
    return thread;
}

void *thread_finish(pthread_t thread)
{
    void *result = NULL;

    require(pthread_join(thread, &result) == 0, "pthread_join");
    return result;
}

int in_child(int (*work)(void))
{
    int status = 0;

    fflush(stdout);
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        alarm(10);
        exit(work());
    }
    require(waitpid(child, &status, 0) == child, "waitpid");
    return status;
}

struct hip hip_find(void *(*find)(void *scope, const char *name), void *scope)
{
    return (struct hip){
        .set_device = find(scope, "hipSetDevice"),
        .allocate = find(scope, "hipMalloc"),
        .attributes = find(scope, "hipPointerGetAttributes"),
        .pci_address = find(scope, "hipDeviceGetPCIBusId"),
    };
}

struct hip hip_open(const char *name)
{
    return hip_find(library_symbol, library_open(name, RTLD_NOW));
}

int landing(const struct hip *hip)
{
    struct hip_attributes attributes = {0};
    char address[32] = "";
    void *memory = NULL;
    int error = hip->allocate(&memory, 64);

    if (!error)
        error = hip->attributes(&attributes, memory);
    if (!error)
        error = hip->pci_address(address, sizeof address, attributes.device);
    return error ? -error : (int)strtol(address + strlen("0000:"), NULL, 16) - TOY_FIRST_BUS;
}

struct errand {
    const struct hip *hip;
    int landing;
};

static void *land(void *argument)
{
    struct errand *errand = argument;

    errand->landing = landing(errand->hip);
    return NULL;
}

int worker_landing(const struct hip *hip)
{
    struct errand errand = {.hip = hip};

    thread_finish(thread_start(land, &errand));
    return errand.landing;
}

void select_and_report(const struct hip *hip)
{
    const int error = hip->set_device(1);

    printf("worker=%d\n", error ? -error : worker_landing(hip));
}

int scenario_run(const struct scenario *table, char **arguments)
{
    for (; *arguments && table->name; table++) {
        if (strcmp(table->name, *arguments) == 0) {
            scenario_arguments = arguments + 1;
            table->run();
            return 0;
        }
    }
    fprintf(stderr, "no such scenario\n");
    return 2;
}
