/*
 * A baseline: the conventional way to keep threads on a device. It exports the runtime's functions,
 * forwards each through a cached pointer, and replaces dlsym so that look-ups find them too.
 * It reads no mask, and wraps only what the workloads call.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "runtime.h"

#ifdef __x86_64__
#define DLSYM_VERSION "GLIBC_2.2.5"
#else
#define DLSYM_VERSION "GLIBC_2.17"
#endif

#define WRAPPED(X) \
    X(hipFree) X(hipGetDevice) X(hipSetDevice) X(hipGetDeviceCount) X(hipDeviceTotalMem)

#define DECLARE_REAL(name) static void *_Atomic real_##name;
WRAPPED(DECLARE_REAL)
#define REAL(name) ((__typeof__(&name))resolve(&real_##name, #name))

static atomic_int chosen;
static __thread bool is_bound __attribute__((tls_model("initial-exec")));

static void *real_dlsym(void *handle, const char *name)
{
    static void *(*_Atomic next)(void *, const char *);

    if (!next)
        next = dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
    return next(handle, name);
}

static inline void *resolve(void *_Atomic *cache, const char *name)
{
    void *function = *cache;

    if (!function) {
        function = real_dlsym(RTLD_NEXT, name);
        *cache = function;
    }
    return function;
}

static inline void bind_thread(void)
{
    int current;

    if (__builtin_expect(is_bound, true))
        return;
    is_bound = true;
    if (REAL(hipGetDevice)(&current) == 0 && current != chosen)
        REAL(hipSetDevice)(chosen);
}

int hipFree(void *memory)
{
    bind_thread();
    return REAL(hipFree)(memory);
}

int hipGetDevice(int *logical)
{
    bind_thread();
    return REAL(hipGetDevice)(logical);
}

int hipSetDevice(int logical)
{
    const int error = REAL(hipSetDevice)(logical);

    if (!error) {
        is_bound = true;
        atomic_store_explicit(&chosen, logical, memory_order_relaxed);
    }
    return error;
}

int hipGetDeviceCount(int *count)
{
    return REAL(hipGetDeviceCount)(count);
}

int hipDeviceTotalMem(size_t *bytes, int logical)
{
    return REAL(hipDeviceTotalMem)(bytes, logical);
}

void *dlsym(void *handle, const char *name)
{
#define OFFER(function)                                                                  \
    if (strcmp(name, #function) == 0) {                                                  \
        real_##function = real_dlsym(handle == RTLD_DEFAULT ? RTLD_NEXT : handle, name); \
        return real_##function ? (void *)function : NULL;                                \
    }
    if (strncmp(name, "hip", 3) == 0) {
        WRAPPED(OFFER)
    }
    return real_dlsym(handle, name);
}
