/* A probe calls one HIP function with an index, and notes something that tells devices apart. */
#pragma once

typedef struct hipArray hipArray;
#include <hip/hip_runtime_api.h>

#include "sim.h"

/* The simulator is preloaded, not linked. */
#pragma weak sim_gpu_holding

enum {
    BYTES = 1 << 21,
    NOTHING = -77,
};

/** The function under test, for those that the header of HIP 5.2 lacks. */
extern void *function;

/** What a probe saw, besides the error that it returns. */
extern int seen;

void probe_add(const char *name, hipError_t (*run)(int index));

#define PROBE(name)                                           \
    static hipError_t probe_##name(int index);                \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        probe_add(#name, probe_##name);                       \
    }                                                         \
    static hipError_t probe_##name(int index)

/* These select the device, so that the call under test need not name it. They may give NULL. */
void *memory_on(int index);
hipStream_t stream_on(int index);
