/*
 * The stand-in cudart, of major version CUDART_MAJOR. It reaches the driver as the real one was
 * seen to: dlopen, one dlsym, then cuGetProcAddress for everything, itself included. And as
 * in 12.9 and 13.2, even its error strings and cudaDriverGetVersion call cuInit.
 *
 * Its order of driver calls is that of a working installation, which only the hardware check can
 * confirm: it makes a primary context current before it retains it, and a thread that has none
 * falls back on device 0 by the same calls.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "../machine/machine.h"
#include "cuda_calls.h"

#define VERSION (CUDART_MAJOR * 1000)

/* The name to look up, and the export whose type the result has. */
#define DRIVER_CALLS(X)                                           \
    X(cuInit, cuInit)                                             \
    X(cuDriverGetVersion, cuDriverGetVersion)                     \
    X(cuDeviceGetCount, cuDeviceGetCount)                         \
    X(cuDeviceGet, cuDeviceGet)                                   \
    X(cuDeviceGetName, cuDeviceGetName)                           \
    X(cuDeviceGetUuid, cuDeviceGetUuid)                           \
    X(cuDeviceGetAttribute, cuDeviceGetAttribute)                 \
    X(cuDeviceGetPCIBusId, cuDeviceGetPCIBusId)                   \
    X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)         \
    X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease)       \
    X(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset)           \
    X(cuCtxSetCurrent, cuCtxSetCurrent)                           \
    X(cuCtxGetCurrent, cuCtxGetCurrent)                           \
    X(cuCtxPushCurrent, cuCtxPushCurrent_v2)                      \
    X(cuCtxPopCurrent, cuCtxPopCurrent_v2)                        \
    X(standin_cuda_primary_context, standin_cuda_primary_context) \
    X(cuCtxGetDevice, cuCtxGetDevice_v2)                          \
    X(standin_cuda_is_alive, standin_cuda_is_alive)               \
    X(cuCtxSynchronize, cuCtxSynchronize)                         \
    X(cuMemGetInfo, cuMemGetInfo_v2)                              \
    X(cuMemAlloc, cuMemAlloc_v2)                                  \
    X(cuMemFree, cuMemFree_v2)                                    \
    X(cuPointerGetAttribute, cuPointerGetAttribute)               \
    X(cuMemcpy, cuMemcpy)

static struct {
    __typeof__(&cuGetProcAddress_v2) lookup;
#define X(name, export) __typeof__(&(export)) name;
    DRIVER_CALLS(X)
#undef X
} driver;

static int start_error;
static int device_count;
static int devices[DEVICE_LIMIT];
static struct context *primaries[DEVICE_LIMIT];
static bool retained[DEVICE_LIMIT];
static pthread_mutex_t primaries_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int last_error;

/** Returns an error of @p call from the calling function, and keeps it as the last error. */
#define TRY(call)                       \
    do {                                \
        int error_ = (call);            \
        if (error_)                     \
            return last_error = error_; \
    } while (0)

static int load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(driver.lookup) first = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    void *nothing;
    if (!first)
        return CUDA_INSUFFICIENT_DRIVER;
    first("", &nothing, 0, 0, NULL);
    first("cuGetProcAddress", (void **)&driver.lookup, VERSION, 0, NULL);
#define X(name, export) driver.lookup(#name, (void **)&driver.name, VERSION, 0, NULL);
    DRIVER_CALLS(X)
#undef X
    return 0;
}

static int find_devices(void)
{
    int version;
    TRY(load());
    TRY(driver.cuDriverGetVersion(&version));
    TRY(driver.cuInit(0));
    TRY(driver.cuDeviceGetCount(&device_count));
    for (int i = 0; i < device_count; i++) {
        int bus;
        TRY(driver.cuDeviceGet(&devices[i], i));
        TRY(driver.cuDeviceGetAttribute(&bus, CUDA_ATTRIBUTE_PCI_BUS, devices[i]));
        TRY(driver.standin_cuda_primary_context(&primaries[i], bus));
    }
    return 0;
}

static void start_once(void)
{
    start_error = find_devices();
}

static int start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return start_error;
}

static int check_ordinal(int ordinal)
{
    TRY(start());
    return ordinal >= 0 && ordinal < device_count ? 0 : CUDA_INVALID_DEVICE;
}

/** Holds one reference to the device's primary context, and revives it after a reset. */
static int retain_primary(int ordinal)
{
    struct context *context;
    int error = 0;
    pthread_mutex_lock(&primaries_lock);
    if (retained[ordinal] && !driver.standin_cuda_is_alive(primaries[ordinal])) {
        driver.cuDevicePrimaryCtxRelease(devices[ordinal]);
        retained[ordinal] = false;
    }
    if (!retained[ordinal])
        error = driver.cuDevicePrimaryCtxRetain(&context, devices[ordinal]);
    retained[ordinal] = !error;
    pthread_mutex_unlock(&primaries_lock);
    return error;
}

static int start_and_ask_under(const char *fault_name)
{
    const char *fault = getenv("FAKE_FAULT");
    struct context *context;

    TRY(start());
    return fault && strcmp(fault, fault_name) == 0 ? driver.cuCtxGetCurrent(&context) : 0;
}

/* The exports call these two, never each other, as in the real library. */
static int set_device(int ordinal)
{
    TRY(check_ordinal(ordinal));
    TRY(driver.cuCtxSetCurrent(primaries[ordinal]));
    return retain_primary(ordinal);
}

static int get_device(int *ordinal)
{
    TRY(start());
    /* Version 12 gets the form with one parameter, which ignores the second. */
    int error = driver.cuCtxGetDevice(ordinal, NULL);
    if (error != CUDA_INVALID_CONTEXT)
        return error;
    *ordinal = 0;
    return 0;
}

static int need_context(void)
{
    struct context *context;
    int ordinal = 0;
    TRY(start());
    TRY(driver.cuCtxGetCurrent(&context));
    if (context && driver.standin_cuda_is_alive(context))
        return 0;
    if (context)
        TRY(get_device(&ordinal));
    TRY(set_device(ordinal));
    return driver.cuCtxGetCurrent(&context);
}

int runtime_need_context(void)
{
    return need_context();
}

/** Defines an export that returns the first error of @p first and @p then. */
#define EXPORT(name, parameters, first, then) \
    int name parameters                       \
    {                                         \
        TRY(first);                           \
        TRY(then);                            \
        return 0;                             \
    }

static int give(int *result, int value)
{
    if (!result)
        return CUDA_INVALID_VALUE;
    *result = value;
    return 0;
}

EXPORT(cudaGetDeviceCount, (int *count), start(), give(count, device_count))
EXPORT(cudaSetDevice, (int device), start_and_ask_under("set-device-asks"), set_device(device))
EXPORT(cudaGetDevice, (int *device),
       device ? start_and_ask_under("get-device-asks") : CUDA_INVALID_VALUE, get_device(device))
EXPORT(cudaRuntimeGetVersion, (int *version), 0, give(version, VERSION))
EXPORT(cudaDriverGetVersion, (int *version), 0,
       start() == CUDA_INSUFFICIENT_DRIVER ? give(version, 0) : driver.cuDriverGetVersion(version))

EXPORT(cudaGetDriverEntryPoint, (const char *name, void **function, uint64_t flags, int *outcome),
       start(), driver.lookup(name, function, VERSION, flags, outcome))
EXPORT(cudaGetDriverEntryPointByVersion,
       (const char *name, void **function, unsigned version, uint64_t flags, int *outcome), start(),
       driver.lookup(name, function, (int)version, flags, outcome))

EXPORT(cudaDeviceGetAttribute, (int *value, int attribute, int device), check_ordinal(device),
       driver.cuDeviceGetAttribute(value, attribute, devices[device]))
EXPORT(cudaDeviceGetPCIBusId, (char *address, int size, int device), check_ordinal(device),
       driver.cuDeviceGetPCIBusId(address, size, devices[device]))

EXPORT(cudaDeviceSynchronize, (void), need_context(), driver.cuCtxSynchronize())
EXPORT(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest), need_context(),
       give(least, 0) | give(greatest, -1))
EXPORT(cudaStreamIsCapturing, (void *stream __attribute__((unused)), int *status), need_context(),
       give(status, 0))
EXPORT(cudaMemGetInfo, (size_t * available, size_t *total), need_context(),
       driver.cuMemGetInfo(available, total))
EXPORT(cudaMalloc, (void **memory, size_t size), need_context(), driver.cuMemAlloc(memory, size))
EXPORT(cudaFree, (void *memory), need_context(), driver.cuMemFree(memory))

EXPORT(cudaPointerGetAttributes, (struct pointer_attributes * attributes, void *memory), start(),
       driver.cuPointerGetAttribute(&attributes->device, CUDA_POINTER_DEVICE, memory))

#define MALLOC_ASYNC(name)                                                           \
    EXPORT(name, (void **memory, size_t size, void *stream __attribute__((unused))), \
           need_context(), driver.cuMemAlloc(memory, size))
MALLOC_ASYNC(cudaMallocAsync)
MALLOC_ASYNC(cudaMallocAsync_ptsz)

#define MEMCPY(name)                                                                          \
    EXPORT(name, (void *to, const void *from, size_t size, int kind __attribute__((unused))), \
           need_context(), driver.cuMemcpy(to, from, size))
MEMCPY(cudaMemcpy)
MEMCPY(cudaMemcpy_ptds)

int cudaInitDevice(int device, unsigned device_flags, unsigned flags)
{
    (void)device_flags, (void)flags;
    TRY(check_ordinal(device));
    TRY(retain_primary(device));
    TRY(driver.cuCtxPushCurrent(primaries[device]));
    TRY(driver.cuCtxPopCurrent(NULL));
    return 0;
}

int cudaDeviceReset(void)
{
    struct context *context;
    int ordinal;
    TRY(start());
    TRY(driver.cuCtxGetCurrent(&context));
    if (!context)
        return 0;
    TRY(get_device(&ordinal));
    TRY(driver.cuDevicePrimaryCtxReset(devices[ordinal]));
    return 0;
}

/* Offsets in cudaDeviceProp, from the 12.9 and 13.2 headers. */
enum {
    PROPERTY_UUID = 256,
    PROPERTY_MEMORY = 288,
    PROPERTY_WARP_SIZE = 308,
    PROPERTY_MAJOR = 360,
    PROPERTY_MULTIPROCESSORS = CUDART_MAJOR < 13 ? 388 : 384,
    PROPERTY_PCI_BUS = CUDART_MAJOR < 13 ? 584 : 568,
    PROPERTIES_SIZE = CUDART_MAJOR < 13 ? 1032 : 1008,
};

static int describe(char *properties, int device)
{
    static const struct {
        int offset;
        int attribute;
    } numbers[] = {
        {PROPERTY_WARP_SIZE, CUDA_ATTRIBUTE_WARP_SIZE},
        {PROPERTY_MAJOR, CUDA_ATTRIBUTE_MAJOR},
        {PROPERTY_MULTIPROCESSORS, CUDA_ATTRIBUTE_MULTIPROCESSORS},
        {PROPERTY_PCI_BUS, CUDA_ATTRIBUTE_PCI_BUS},
    };
    memset(properties, 0, PROPERTIES_SIZE);
    *(size_t *)(properties + PROPERTY_MEMORY) = GPU_MEMORY_BYTES;
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
        TRY(driver.cuDeviceGetAttribute((int *)(properties + numbers[i].offset),
                                        numbers[i].attribute, device));
    TRY(driver.cuDeviceGetUuid((unsigned char *)properties + PROPERTY_UUID, device));
    return driver.cuDeviceGetName(properties, PROPERTY_UUID, device);
}

EXPORT(cudaGetDeviceProperties, (void *properties, int device), check_ordinal(device),
       describe(properties, devices[device]))
#if CUDART_MAJOR < 13
EXPORT(cudaGetDeviceProperties_v2, (void *properties, int device), check_ordinal(device),
       describe(properties, devices[device]))
#endif

int cudaPeekAtLastError(void)
{
    return start() ? start_error : last_error;
}

int cudaGetLastError(void)
{
    int error = start() ? start_error : last_error;
    last_error = 0;
    return error;
}

const char *cudaGetErrorString(int error)
{
    start();
    switch (error) {
    case 0:
        return "no error";
    case CUDA_NOT_INITIALISED:
        return "initialization error";
    case CUDA_NO_DEVICE:
        return "no CUDA-capable device is detected";
    case CUDA_INVALID_DEVICE:
        return "invalid device ordinal";
    default:
        return "unknown error";
    }
}

const char *cudaGetErrorName(int error)
{
    start();
    return error ? "cudaErrorUnknown" : "cudaSuccess";
}

/* A program's constructors call these, once for each kernel. They must initialise nothing. */
void **__cudaRegisterFatBinary(void *binary)
{
    return binary;
}

#define IGNORED(name) \
    void name(void)   \
    {                 \
    }
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaRegisterFunction)
IGNORED(__cudaRegisterVar)
IGNORED(__cudaUnregisterFatBinary)
