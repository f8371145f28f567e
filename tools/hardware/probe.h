/* What the probe needs of a vendor's runtime. cuda.c and hip.c each define all of it. */
#pragma once

#include <stdbool.h>

#include "../../test/fakes/cuda/cuda_calls.h"

/** HIP's calls have the signatures of CUDA's. */
struct runtime {
    __typeof__(&cudaRuntimeGetVersion) version;
    __typeof__(&cudaDriverGetVersion) driver_version;
    __typeof__(&cudaGetDeviceCount) count;
    __typeof__(&cudaGetDeviceProperties) properties;
    __typeof__(&cudaDeviceGetPCIBusId) pci_address;
    __typeof__(&cudaSetDevice) select;
    __typeof__(&cudaGetDevice) current;
    __typeof__(&cudaDeviceReset) reset;
    __typeof__(&cudaMalloc) allocate;
    __typeof__(&cudaMemcpy) copy;
    __typeof__(&cudaPointerGetAttributes) pointer_attributes;
};

/** The calls that run a kernel, from source that the vendor's own libraries compile. */
struct launcher {
    /** Defines `store(unsigned *out, unsigned value)`, which does `*out = value`. */
    const void *image;
    __typeof__(&cuModuleLoadData) load;
    __typeof__(&cuModuleGetFunction) find;
    __typeof__(&cuLaunchKernel) launch;
};

struct runtime runtime_open(void);
struct launcher launcher_open(void);

/** Takes a step that only this vendor has. Returns false if there is no such step. */
bool take_own_step(const char *step);

/* From probe.c. */
void append(const char *word);
void append_number(int number);
void append_address(int logical);
/** Appends the address of each device that is @p wanted, or "none". */
void list_devices(bool (*wanted)(int logical));
void on_new_thread(void *(*work)(void *));
/** Work for a thread: allocates, and appends the address of the device that got the memory. */
void *allocate(void *unused);

/* On failure these print the reason as the probe's answer, and exit. */
void check(int error);
/** The first of @p files, which ends with NULL, that can be loaded. */
void *open_library(const char *const *files);
void *find_function(void *library, const char *name);
