/* A library with optional GPU support: stubs with HIP's names, and helpers that resemble them. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scenario.h"

#define REAL(name) ((__typeof__(name) *)library_symbol(library_open(RUNTIME, RTLD_NOW), #name))

const char *hip_backend_name(void);
void hip_report(void);

int hipGetDeviceCount(int *count)
{
    return REAL(hipGetDeviceCount)(count);
}

int hipSetDevice(int logical)
{
    return REAL(hipSetDevice)(logical);
}

const char *hip_backend_name(void)
{
    int count;

    return hipGetDeviceCount(&count) == 0 ? "rocm" : "cpu";
}

void hip_report(void)
{
    const struct hip hip = hip_open(RUNTIME);
    bool sees_change = false;

    printf("backend=%s\n", hip_backend_name());
    setenv("LATER", "1", 1);
    for (char **entry = environ; *entry; entry++)
        sees_change |= strcmp(*entry, "LATER=1") == 0;
    printf("sees_change=%d\n", sees_change);
    if (strcmp(hip_backend_name(), "rocm") == 0 && hipSetDevice(1) == 0)
        printf("worker=%d\n", worker_landing(&hip));
}
