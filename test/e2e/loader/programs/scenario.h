/* What the scenario programs share. Each prints `key=value` lines, and exits 2 if misused. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "../../../fakes/toy/hip.h"

#define RUNTIME "libamdhip64.so"

/** One way to reach a runtime. */
struct hip {
    __typeof__(hipSetDevice) *set_device;
    __typeof__(hipMalloc) *allocate;
    __typeof__(hipPointerGetAttributes) *attributes;
    __typeof__(hipDeviceGetPCIBusId) *pci_address;
};

/** Builds a struct hip from the addresses that @p find gives for @p scope. */
struct hip hip_find(void *(*find)(void *scope, const char *name), void *scope);

/** Loads the runtime in the file @p name for good. */
struct hip hip_open(const char *name);

/** Allocates on the calling thread. Returns the physical device, or the runtime's error negated. */
int landing(const struct hip *hip);

/** The same on a new thread. */
int worker_landing(const struct hip *hip);

/** Selects device 1, then prints `worker=` and where a new thread lands. */
void select_and_report(const struct hip *hip);

/** Exits with @p what and the reason unless @p holds. */
void require(bool holds, const char *what);

void *library_open(const char *name, int flags);
void *library_symbol(void *library, const char *name);
pthread_t thread_start(void *(*work)(void *), void *argument);
void *thread_finish(pthread_t thread);

/** Runs @p work in a forked child that has 10 seconds. Returns its wait status. */
int in_child(int (*work)(void));

struct scenario {
    const char *name;
    void (*run)(void);
};

/** The words after the name of the running scenario. */
extern char **scenario_arguments;

/** Runs the scenario named by the first of @p arguments. A row without a name ends @p table. */
int scenario_run(const struct scenario *table, char **arguments);

/** Runs a scenario of linked.c, if @p arguments name one. */
int linked_run(char **arguments);
