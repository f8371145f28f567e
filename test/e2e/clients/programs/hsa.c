/*
 * hsa-client STEP...: reaches AMD's GPUs without being linked to HIP. Each step prints a count.
 *
 *   openmp   the devices of OpenMP's offload plugins
 *   hsa      HSA's agents, the CPU among them
 *   peers    the same, from a library, as an MPI transport lists them
 *   hip      HIP's devices
 *   opencl   the GPUs of AMD's OpenCL, asked as the ICD loader asks
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *find(const char *file, const char *name)
{
    void *library = dlopen(file, RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;

    if (!function) {
        puts(dlerror());
        exit(2);
    }
    return function;
}

static int count_agent(uint64_t agent, void *count)
{
    (void)agent;
    ++*(int *)count;
    return 0;
}

int count_agents(void);
int count_agents(void)
{
    int (*start)(void) = find("libhsa-runtime64.so.1", "hsa_init");
    int (*each)(int (*)(uint64_t, void *), void *) =
        find("libhsa-runtime64.so.1", "hsa_iterate_agents");
    int count = 0;

    if (start() == 0)
        each(count_agent, &count);
    return count;
}

#ifndef AS_LIBRARY

/* Declared here, since clang has omp.h only with a package of its own. */
int omp_get_num_devices(void);

static int count_opencl(void)
{
    void *(*extension)(const char *) = find("libamdocl64.so", "clGetExtensionFunctionAddress");
    int (*platforms)(unsigned, void **, unsigned *) = extension("clIcdGetPlatformIDsKHR");
    int (*devices)(void *, uint64_t, unsigned, void *, unsigned *) =
        find("libamdocl64.so", "clGetDeviceIDs");
    const uint64_t gpus = 1 << 2;
    void *platform = NULL;
    unsigned count = 0;

    if (platforms(1, &platform, NULL) == 0)
        devices(platform, gpus, 0, NULL, &count);
    return (int)count;
}

static int count_for(const char *step)
{
    int count = 0;

    if (strcmp(step, "openmp") == 0)
        return omp_get_num_devices();
    if (strcmp(step, "hsa") == 0)
        return count_agents();
    if (strcmp(step, "peers") == 0)
        return ((int (*)(void))find("libtransport.so", "count_agents"))();
    if (strcmp(step, "opencl") == 0)
        return count_opencl();
    ((int (*)(int *))find("libamdhip64.so.5", "hipGetDeviceCount"))(&count);
    return count;
}

int main(int count, char **steps)
{
    for (int i = 1; i < count; i++)
        if (strchr(steps[i], '='))
            putenv(steps[i]);
        else
            printf("%s=%d\n", steps[i], count_for(steps[i]));
    return 0;
}

#endif
