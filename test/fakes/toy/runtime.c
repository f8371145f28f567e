/* The toy's devices. As in HIP, the mask is read once and a new thread starts on device 0. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../machine/machine.h"
#include "hip.h"

/* Only the toy has this switch: the shim treats a library that imports `environ` differently. */
static char *read_variable(const char *name)
{
    const size_t length = strlen(name);

    if (machine_switch_is("FAKE_READS_BY", "secure_getenv"))
        return secure_getenv(name);
    if (!machine_switch_is("FAKE_READS_BY", "environ"))
        return getenv(name);

    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

const struct traits traits = {
    .read_variable = read_variable,
    .variables = {"HIP_VISIBLE_DEVICES"},
    .invalid_device = HIP_INVALID_DEVICE,
    .no_device = HIP_NO_DEVICE,
    .broken = HIP_UNKNOWN,
    .repeat = IS_SKIPPED,
};

static pthread_once_t started = PTHREAD_ONCE_INIT;
static void (*interruption)(void);

struct thread {
    int logical;
    int last_error;
};

#ifndef TOY_WITHOUT_TLS

static struct thread *this_thread(void)
{
    /* Initial-exec, since the other models allocate and lock on a thread's first access. */
    static __thread struct thread thread __attribute__((tls_model("initial-exec")));

    return &thread;
}

#else

/* glibc takes back only the last block of static TLS, so two users that reload would exhaust it. */
static pthread_key_t thread_key;

__attribute__((constructor)) static void create_key(void)
{
    if (pthread_key_create(&thread_key, free))
        abort();
}

__attribute__((destructor)) static void delete_key(void)
{
    pthread_key_delete(thread_key);
}

static struct thread *this_thread(void)
{
    struct thread *thread = pthread_getspecific(thread_key);

    if (thread)
        return thread;
    thread = calloc(1, sizeof *thread);
    if (!thread || pthread_setspecific(thread_key, thread))
        abort();
    return thread;
}

#endif

/* An allocation is the address of its device's cell, which also tells which copy made it. */
static char cells[DEVICE_LIMIT];

#pragma weak toy_checkpoint
void (*const toy_checkpoint_address)(void) = toy_checkpoint;

/* A real runtime may use any vector register, so what the shim did not save is lost. */
static void clobber_vectors(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroall" ::
                             : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                               "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                               "xmm15");
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7\n pxor %%xmm\\n, %%xmm\\n\n .endr" ::
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
#else
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7\n movi v\\n\\().16b, #0\n .endr\n mov x8, #0" ::
                         : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "x8");
#endif
}

static void interrupt(void)
{
    if (interruption)
        interruption();
    clobber_vectors();
}

static void find_devices(void)
{
    machine_read();
    interrupt();
}

static int fail(int error)
{
    this_thread()->last_error = error;
    return error;
}

static int check(int logical)
{
    pthread_once(&started, find_devices);
    if (machine.error)
        return fail(machine.error);
    return logical >= 0 && logical < machine.count ? 0 : fail(HIP_INVALID_DEVICE);
}

/* It is read once, since some scenarios ask for the version while another thread is in setenv. */
static bool starts_in_version;

__attribute__((constructor)) static void construct(void)
{
    starts_in_version = machine_switch_is("FAKE_STARTS_IN", "version");
    if (machine_switch_is("FAKE_STARTS_IN", "constructor"))
        check(0);
}

/* For -Wl,-init, which takes the place of the usual start-up code. */
void toy_nothing(void);
void toy_nothing(void)
{
}

int toy_physical(void)
{
    return check(0) ? -1 : machine.visible[this_thread()->logical];
}

void toy_interrupt_with(void (*visit)(void))
{
    interruption = visit;
}

int hipInit(unsigned flags)
{
    return flags ? fail(HIP_INVALID_VALUE) : check(0);
}

int hipRuntimeGetVersion(int *version)
{
    if (starts_in_version)
        check(0);
    *version = 1;
    return 0;
}

int hipGetDeviceCount(int *count)
{
    pthread_once(&started, find_devices);
    *count = 0;
    const int error = machine_count(count);

    return error ? fail(error) : 0;
}

int hipSetDevice(int logical)
{
    const int error = check(logical);

    interrupt();
    if (!error)
        this_thread()->logical = logical;
    return error;
}

int hipGetDevice(int *logical)
{
    *logical = this_thread()->logical;
    return check(0);
}

int hipGetLastError(void)
{
    const int error = this_thread()->last_error;

    this_thread()->last_error = 0;
    return error;
}

int hipPeekAtLastError(void)
{
    return this_thread()->last_error;
}

int hipDeviceGetPCIBusId(char *address, int size, int logical)
{
    pthread_once(&started, find_devices);
    const int error = machine_address(logical, address, size);

    return error ? fail(error) : 0;
}

/* A call to itself through the loader, as real HIP makes. */
int hipDeviceGetName(char *name, int size, int logical)
{
    return hipDeviceGetPCIBusId(name, size, logical);
}

/* Calls to itself with its own ordinal, from functions that the shim only jumps to. */
int hipToyDescribeByTailCall(char *name, int size)
{
    return hipDeviceGetPCIBusId(name, size, this_thread()->logical);
}

int hipToyDescribeByLookup(char *name, int size)
{
    __typeof__(hipDeviceGetPCIBusId) *describe = dlsym(RTLD_DEFAULT, "hipDeviceGetPCIBusId");

    return describe(name, size, this_thread()->logical) ? fail(HIP_INVALID_DEVICE) : 0;
}

int hipMalloc(void **memory, size_t size)
{
    *memory = &cells[this_thread()->logical];
    return size ? check(0) : fail(HIP_INVALID_VALUE);
}

int hipFree(void *memory)
{
    (void)memory;
    return check(0);
}

int hipPointerGetAttributes(struct hip_attributes *attributes, const void *memory)
{
    for (int logical = 0; logical < machine.count; logical++) {
        if (memory == &cells[logical]) {
            attributes->device = logical;
            return 0;
        }
    }
    return fail(HIP_INVALID_VALUE);
}

/* Answers with the toy's own idea of the address, as drivers with a private table do. */
int hipGetProcAddress(const char *name, void **function, int version, unsigned long flags,
                      int *status)
{
    static const struct {
        const char *name;
        void *function;
    } table[] = {
        {"hipGetProcAddress", (void *)hipGetProcAddress},
        {"hipSetDevice", (void *)hipSetDevice},
        {"hipMalloc", (void *)hipMalloc},
        {"hipPointerGetAttributes", (void *)hipPointerGetAttributes},
        {"hipDeviceGetPCIBusId", (void *)hipDeviceGetPCIBusId},
    };

    (void)version;
    (void)flags;
    (void)status;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (strcmp(name, table[i].name) == 0) {
            *function = table[i].function;
            return 0;
        }
    }
    return fail(HIP_NOT_FOUND);
}
