/* The ways in which cuda-job reaches a function. */
#pragma once

#include "../../fakes/cuda/cuda_calls.h"

/** Sets the route of all later driver calls. The names are in steps.c, under `via`. */
void route_driver(const char *route);

/** Makes later runtime calls go to the cudart in @p file; if that is empty, to the linked one. */
void route_runtime(const char *file);

void *driver_function(const char *name, int version, const char *export, void *linked);
void *runtime_function(const char *name, void *linked);

/** Looks @p name up by the current route, which must be a lookup. */
int driver_lookup(const char *name, int version, uint64_t flags, void **function, int *outcome);

#ifdef LINKED_DRIVER
#define LINKED(export) export
#else
#define LINKED(export) NULL
#endif

/** The export `name` + `suffix`, which a lookup finds under @p name at @p version. */
#define DRIVER_AT(name, suffix, version)                                       \
    ((__typeof__(&name##suffix))driver_function(#name, version, #name #suffix, \
                                                LINKED(name##suffix)))
#define DRIVER(name, suffix) DRIVER_AT(name, suffix, 12000)
#define RUNTIME(name) ((__typeof__(&(name)))runtime_function(#name, name))
