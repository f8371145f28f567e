/*
 * cuda-job STEP...: a CUDA program that does what its arguments say. The script, the output and the
 * steps for threads, processes and variables are hip-job's (test/job).
 *
 * Runtime API:
 *   count, devices   how many; their physical indices, read off the PCI bus
 *   get, set:N       the thread's logical device
 *   alloc            allocates; the physical device that did it, from the stand-in driver
 *   alloc-ptsz, copy-ptds
 *                    the same through the per-thread names
 *   guard:N [ ... ]  PyTorch's guard. It does not go back to a device that has no context, but
 *                    remembers it, and a later guard with no N then selects it
 *   init-device:N, sync, reset, version, error-name, last-error, peek-error
 *   cudart:FILE      later steps use that cudart; with no FILE, the linked one
 *
 * Driver API:
 *   via:ROUTE        dlsym (at first), link, lookup, lookup-v2, looked-up-lookup,
 *                    looked-up-lookup-v2, or runtime for cudaGetDriverEntryPointByVersion
 *   cu-init, cu-version, cu-count, cu-devices, cu-alloc, cu-alloc-ptsz, cu-copy-ptds
 *   cu-lookup:NAME   "found" or "absent", and the outcome
 *   cu-find:ADDRESS  the logical device at a PCI address
 *   cu-active:N, cu-retain:N, cu-release:N, cu-reset:N
 *                    on a primary context
 *   cu-set:N, cu-push:N
 *                    retains it and makes it current
 *   cu-create:N, cu-create-v3:N, cu-create-v4:N, cu-destroy, cu-pop, cu-unset
 *   cu-current       "some" or "none"
 *   cu-get, cu-get-v2
 *                    the logical device of the thread's context
 *   cu-prefetch:N    the physical device that a prefetch to N went to
 *   cu-holder        the logical device that the driver names for new memory
 *
 * The stand-in driver's own account (fakes/cuda/witness.h), in physical indices:
 *   initialised, live, created, references:N
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../fakes/cuda/witness.h"
#include "../../fakes/machine/machine.h"
#include "job.h"
#include "routes.h"

#define STEP(name) static void name(const char *key, const char *argument __attribute__((unused)))

/** Ends the step, reporting the error, if @p call fails. */
#define CHECK(call)                              \
    do {                                         \
        int error_ = (call);                     \
        if (error_) {                            \
            job_report(key, "error %d", error_); \
            return;                              \
        }                                        \
    } while (0)

/** A step that makes one call, which may use the variables below, and then reports. */
#define SIMPLE_STEP(name, call, ...)                            \
    STEP(name)                                                  \
    {                                                           \
        __attribute__((unused)) int value = number(argument);   \
        __attribute__((unused)) struct context *context = NULL; \
        __attribute__((unused)) void *memory = NULL;            \
        CHECK(call);                                            \
        job_report(key, __VA_ARGS__);                           \
    }
#define ACTION(name, call) SIMPLE_STEP(name, call, "ok")
#define QUESTION(name, call) SIMPLE_STEP(name, call, "%d", value)
#define WORK(name, call) SIMPLE_STEP(name, call, "%d", WITNESS(standin_cuda_last_used, ))

/** Asks the stand-in driver without loading it: one that is not loaded has done nothing. */
#define WITNESS(name, arguments) \
    (witness(#name) ? ((__typeof__(&(name)))witness(#name))(arguments) : 0)

static void *witness(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *function = library ? dlsym(library, name) : NULL;
    job_require(function || !library, "only the stand-in driver has", name);
    return function;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void append(char *list, int value)
{
    snprintf(list + strlen(list), 5, *list ? ",%d" : "%d", value);
}

static void report_devices(const char *key, int (*count_devices)(int *),
                           int (*attribute)(int *, int, int))
{
    char list[4 * DEVICE_LIMIT] = "";
    int count;
    CHECK(count_devices(&count));
    for (int logical = 0; logical < count; logical++) {
        int bus;
        CHECK(attribute(&bus, CUDA_ATTRIBUTE_PCI_BUS, logical));
        append(list, bus - FIRST_BUS);
    }
    job_report(key, "%s", list);
}

static void report_set(const char *key, uint64_t set)
{
    char list[4 * DEVICE_LIMIT] = "";
    for (int physical = 0; physical < DEVICE_LIMIT; physical++)
        if (set >> physical & 1)
            append(list, physical);
    job_report(key, "%s", list);
}

STEP(devices)
{
    report_devices(key, RUNTIME(cudaGetDeviceCount), RUNTIME(cudaDeviceGetAttribute));
}

STEP(use_cudart)
{
    (void)key;
    route_runtime(argument);
}

/** Where PyTorch holds the thread to be, if it has not told the runtime; else -1. */
static _Thread_local int remembered = -1;

static int set_device(int logical)
{
    int error = RUNTIME(cudaSetDevice)(logical);
    if (!error)
        remembered = -1;
    return error;
}

static void in_guard(struct block *block)
{
    const char *key = "guard";
    int before = remembered;
    int after;
    int is_active;
    unsigned flags;

    if (remembered < 0)
        CHECK(RUNTIME(cudaGetDevice)(&before));
    int logical = *block->argument ? job_number(block->argument) : before;
    if (remembered >= 0 || logical != before)
        CHECK(set_device(logical));
    job_run(block);
    CHECK(DRIVER(cuDevicePrimaryCtxGetState, )(before, &flags, &is_active));
    remembered = is_active ? -1 : before;
    if (!is_active)
        return;
    CHECK(RUNTIME(cudaGetDevice)(&after));
    if (after != before)
        CHECK(set_device(before));
}

QUESTION(count, RUNTIME(cudaGetDeviceCount)(&value))
QUESTION(get, RUNTIME(cudaGetDevice)(&value))
QUESTION(version, RUNTIME(cudaRuntimeGetVersion)(&value))
ACTION(set, set_device(value))
ACTION(init_device, RUNTIME(cudaInitDevice)(value, 0, 0))
ACTION(synchronise, RUNTIME(cudaDeviceSynchronize)())
ACTION(reset, RUNTIME(cudaDeviceReset)())
WORK(alloc, RUNTIME(cudaMalloc)(&memory, 64))
WORK(alloc_ptsz, RUNTIME(cudaMallocAsync_ptsz)(&memory, 64, NULL))
WORK(copy_ptds, RUNTIME(cudaMemcpy_ptds)(&memory, &value, sizeof(value), 0))
SIMPLE_STEP(error_name, 0, "%s", RUNTIME(cudaGetErrorString)(CUDA_INVALID_DEVICE))
SIMPLE_STEP(last_error, 0, "%d", RUNTIME(cudaGetLastError)())
SIMPLE_STEP(peek_error, 0, "%d", RUNTIME(cudaPeekAtLastError)())

STEP(via)
{
    (void)key;
    route_driver(argument);
}

STEP(cu_devices)
{
    report_devices(key, DRIVER(cuDeviceGetCount, ), DRIVER(cuDeviceGetAttribute, ));
}

static int make_current(int logical, int (*choose)(struct context *))
{
    struct context *context;
    int error = DRIVER(cuDevicePrimaryCtxRetain, )(&context, logical);
    return error ? error : choose(context);
}

static int destroy_current(void)
{
    struct context *context;
    int error = DRIVER(cuCtxGetCurrent, )(&context);
    return error ? error : DRIVER(cuCtxDestroy, _v2)(context);
}

static int find_holder(int *logical)
{
    void *memory;
    int error = DRIVER(cuMemAlloc, _v2)(&memory, 64);
    return error ? error : DRIVER(cuPointerGetAttribute, )(logical, CUDA_POINTER_DEVICE, memory);
}

ACTION(cu_init, DRIVER(cuInit, )(0))
QUESTION(cu_version, DRIVER(cuDriverGetVersion, )(&value))
QUESTION(cu_count, DRIVER(cuDeviceGetCount, )(&value))
QUESTION(cu_find, DRIVER(cuDeviceGetByPCIBusId, )(&value, argument))
QUESTION(cu_get, DRIVER(cuCtxGetDevice, )(&value))
QUESTION(cu_get_v2, DRIVER_AT(cuCtxGetDevice, _v2, 13000)(&value, NULL))
QUESTION(cu_holder, find_holder(&value))
QUESTION(cu_active,
         DRIVER(cuDevicePrimaryCtxGetState, )(job_number(argument), &(unsigned){0}, &value))
ACTION(cu_retain, DRIVER(cuDevicePrimaryCtxRetain, )(&context, value))
ACTION(cu_release, DRIVER(cuDevicePrimaryCtxRelease, _v2)(value))
ACTION(cu_reset, DRIVER(cuDevicePrimaryCtxReset, _v2)(value))
ACTION(cu_set, make_current(value, DRIVER(cuCtxSetCurrent, )))
ACTION(cu_push, make_current(value, DRIVER(cuCtxPushCurrent, _v2)))
ACTION(cu_pop, DRIVER(cuCtxPopCurrent, _v2)(&context))
ACTION(cu_unset, DRIVER(cuCtxSetCurrent, )(NULL))
ACTION(cu_create, DRIVER_AT(cuCtxCreate, _v2, 11030)(&context, 0, value))
ACTION(cu_create_v3, DRIVER(cuCtxCreate, _v3)(&context, NULL, 0, 0, value))
ACTION(cu_create_v4, DRIVER_AT(cuCtxCreate, _v4, 12050)(&context, NULL, 0, value))
ACTION(cu_destroy, destroy_current())
WORK(cu_alloc, DRIVER(cuMemAlloc, _v2)(&memory, 64))
WORK(cu_alloc_ptsz, DRIVER(cuMemAllocAsync, _ptsz)(&memory, 64, NULL))
WORK(cu_copy_ptds, DRIVER(cuMemcpy, _ptds)(&memory, &value, sizeof(value)))
WORK(cu_prefetch, DRIVER(cuMemPrefetchAsync, _ptsz)(&memory, 1, value, NULL))
SIMPLE_STEP(cu_current, DRIVER(cuCtxGetCurrent, )(&context), "%s", context ? "some" : "none")
SIMPLE_STEP(cu_lookup, driver_lookup(argument, 12000, 0, &memory, &value), "%s %d",
            memory ? "found" : "absent", value)

SIMPLE_STEP(initialised, 0, "%s", WITNESS(standin_cuda_initialised, ) ? "yes" : "no")
SIMPLE_STEP(references, 0, "%d", WITNESS(standin_cuda_references, value))

STEP(live)
{
    report_set(key, WITNESS(standin_cuda_live_contexts, ));
}

STEP(created)
{
    report_set(key, WITNESS(standin_cuda_created_contexts, ));
}

const struct step runtime_steps[] = {
    {"count", .run = count},
    {"devices", .run = devices},
    {"get", .run = get},
    {"set", .run = set},
    {"alloc", .run = alloc},
    {"alloc-ptsz", .run = alloc_ptsz},
    {"copy-ptds", .run = copy_ptds},
    {"guard", .run_block = in_guard},
    {"init-device", .run = init_device},
    {"sync", .run = synchronise},
    {"reset", .run = reset},
    {"version", .run = version},
    {"error-name", .run = error_name},
    {"last-error", .run = last_error},
    {"peek-error", .run = peek_error},
    {"cudart", .run = use_cudart},
    {"via", .run = via},
    {"cu-init", .run = cu_init},
    {"cu-version", .run = cu_version},
    {"cu-count", .run = cu_count},
    {"cu-devices", .run = cu_devices},
    {"cu-alloc", .run = cu_alloc},
    {"cu-alloc-ptsz", .run = cu_alloc_ptsz},
    {"cu-copy-ptds", .run = cu_copy_ptds},
    {"cu-lookup", .run = cu_lookup},
    {"cu-find", .run = cu_find},
    {"cu-active", .run = cu_active},
    {"cu-retain", .run = cu_retain},
    {"cu-release", .run = cu_release},
    {"cu-reset", .run = cu_reset},
    {"cu-set", .run = cu_set},
    {"cu-push", .run = cu_push},
    {"cu-create", .run = cu_create},
    {"cu-create-v3", .run = cu_create_v3},
    {"cu-create-v4", .run = cu_create_v4},
    {"cu-destroy", .run = cu_destroy},
    {"cu-pop", .run = cu_pop},
    {"cu-unset", .run = cu_unset},
    {"cu-current", .run = cu_current},
    {"cu-get", .run = cu_get},
    {"cu-get-v2", .run = cu_get_v2},
    {"cu-prefetch", .run = cu_prefetch},
    {"cu-holder", .run = cu_holder},
    {"initialised", .run = initialised},
    {"live", .run = live},
    {"created", .run = created},
    {"references", .run = references},
    {0},
};
