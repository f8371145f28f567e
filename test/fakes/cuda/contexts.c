/* The stand-in driver: primary contexts, created contexts and each thread's stack of them. */
#include <pthread.h>
#include <stdbool.h>

#include "driver.h"

enum {
    CONTEXT_LIMIT = DEVICE_LIMIT + 256,
    STACK_LIMIT = 32,
};

struct context {
    _Atomic int logical;
    _Atomic bool alive;
    int references;
};

/* A device's primary context has its logical index, so its handle outlives a reset. */
static struct context contexts[CONTEXT_LIMIT];
static _Atomic int context_count = DEVICE_LIMIT;
static _Atomic uint64_t created;
static pthread_mutex_t references_lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct context *stack[STACK_LIMIT];
static _Thread_local int depth;

static struct context *current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static struct context *bring_to_life(struct context *context, int logical)
{
    context->logical = logical;
    context->alive = true;
    created |= 1ULL << device_physical(logical);
    return context;
}

int standin_cuda_primary_context(struct context **context, int bus)
{
    int logical = machine_logical(bus - FIRST_BUS);
    TRY(device_check(logical));
    contexts[logical].logical = logical;
    *context = &contexts[logical];
    return 0;
}

int standin_cuda_is_alive(const struct context *context)
{
    return context->alive;
}

int cuDevicePrimaryCtxRetain(struct context **context, int device)
{
    TRY(device_check(device));
    pthread_mutex_lock(&references_lock);
    *context = bring_to_life(&contexts[device], device);
    contexts[device].references++;
    pthread_mutex_unlock(&references_lock);
    return 0;
}

int cuDevicePrimaryCtxRelease(int device)
{
    TRY(device_check(device));
    pthread_mutex_lock(&references_lock);
    bool held = contexts[device].references > 0;
    if (held && --contexts[device].references == 0)
        contexts[device].alive = false;
    pthread_mutex_unlock(&references_lock);
    return held ? 0 : CUDA_INVALID_CONTEXT;
}

/* As NVIDIA documents it, a reset releases no reference. */
int cuDevicePrimaryCtxReset(int device)
{
    TRY(device_check(device));
    contexts[device].alive = false;
    return 0;
}

VARIANT(cuDevicePrimaryCtxRelease_v2, (int device), cuDevicePrimaryCtxRelease(device))
VARIANT(cuDevicePrimaryCtxReset_v2, (int device), cuDevicePrimaryCtxReset(device))

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    TRY(device_check(device));
    *flags = 0;
    *active = contexts[device].alive;
    return 0;
}

int cuCtxCreate_v2(struct context **context, unsigned flags, int device)
{
    (void)flags;
    TRY(device_check(device));
    int slot = context_count++;
    if (slot >= CONTEXT_LIMIT)
        return CUDA_OUT_OF_MEMORY;
    *context = bring_to_life(&contexts[slot], device);
    return cuCtxPushCurrent_v2(*context);
}

int cuCtxCreate_v3(struct context **context, void *affinities, int count, unsigned flags,
                   int device)
{
    return affinities || count ? CUDA_INVALID_VALUE : cuCtxCreate_v2(context, flags, device);
}

int cuCtxCreate_v4(struct context **context, void *parameters, unsigned flags, int device)
{
    return parameters ? CUDA_INVALID_VALUE : cuCtxCreate_v2(context, flags, device);
}

int cuCtxDestroy_v2(struct context *context)
{
    TRY(driver_check());
    if (!context || context < contexts + DEVICE_LIMIT || !context->alive)
        return CUDA_INVALID_CONTEXT;
    context->alive = false;
    if (current() == context)
        depth--;
    return 0;
}

int cuCtxSetCurrent(struct context *context)
{
    TRY(driver_check());
    if (depth)
        depth--;
    return context ? cuCtxPushCurrent_v2(context) : 0;
}

int cuCtxGetCurrent(struct context **context)
{
    TRY(driver_check());
    *context = current();
    return 0;
}

int cuCtxPushCurrent_v2(struct context *context)
{
    TRY(driver_check());
    if (!context || depth == STACK_LIMIT)
        return CUDA_INVALID_VALUE;
    stack[depth++] = context;
    return 0;
}

int cuCtxPopCurrent_v2(struct context **context)
{
    TRY(driver_check());
    if (!depth)
        return CUDA_INVALID_CONTEXT;
    if (context)
        *context = current();
    depth--;
    return 0;
}

int cuCtxGetDevice_v2(int *device, struct context *context)
{
    TRY(driver_check());
    context = context ? context : current();
    if (!context || (!context->alive && machine_switch_is("FAKE_FAULT", "needs-retain")))
        return CUDA_INVALID_CONTEXT;
    *device = context->logical;
    return 0;
}

VARIANT(cuCtxGetDevice, (int *device), cuCtxGetDevice_v2(device, NULL))

int cuCtxGetApiVersion(struct context *context, unsigned *version)
{
    TRY(driver_check());
    context = context ? context : current();
    if (!context)
        return CUDA_INVALID_CONTEXT;
    *version = 3020;
    return context->alive ? 0 : CUDA_CONTEXT_DESTROYED;
}

int context_device(int *logical)
{
    unsigned version;
    TRY(cuCtxGetApiVersion(NULL, &version));
    return cuCtxGetDevice(logical);
}

uint64_t standin_cuda_live_contexts(void)
{
    uint64_t live = 0;
    for (int i = 0; i < CONTEXT_LIMIT; i++)
        if (contexts[i].alive)
            live |= 1ULL << device_physical(contexts[i].logical);
    return live;
}

uint64_t standin_cuda_created_contexts(void)
{
    return created;
}

int standin_cuda_references(int physical)
{
    for (int logical = 0; device_check(logical) == 0; logical++)
        if (device_physical(logical) == physical)
            return contexts[logical].references;
    return 0;
}
