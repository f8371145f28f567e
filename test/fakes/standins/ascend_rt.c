/* Ascend's libruntime.so: a thread starts with no context, and each set-device is a reference. */
#include "ascend_rt.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "devices.h"

enum {
    ON_DEVICE = 1,
    NO_CONTEXT = 107002,
    NOT_SET = 507033,
    CREATED_LIMIT = 16,
};

#ifdef OPENS_CHIP
/* By its path, since a sanitizer's dlopen does not search the caller's RUNPATH. */
static char *read_from_below(const char *name)
{
    char path[PATH_MAX];
    Dl_info self;

    dladdr(read_from_below, &self);
    (void)snprintf(path, sizeof path, "%.*s_v100.so", (int)(strlen(self.dli_fname) - strlen(".so")),
                   self.dli_fname);

    void *(*construct)(void) = dlsym(dlopen(path, RTLD_LAZY), "ConstructRuntimeImpl");
    return ((char *(*)(const char *))construct())(name);
}
#else
char *mmSysGetEnv(const char *name);
#define read_from_below mmSysGetEnv
#endif

const struct traits traits = {
    .variables = {"ASCEND_RT_VISIBLE_DEVICES"},
    .read_variable = read_from_below,
    .invalid_device = 107001,
    .no_device = 207004,
    .broken = 507899,
    .stray_text = ENDS_AFTER_THE_DIGITS,
    .must_ascend = true,
};

/* It is gone, for every thread that has it current, once its references are. */
struct context {
    atomic_int physical;
    atomic_int references;
};

static struct context primaries[DEVICE_LIMIT];
static struct context created[CREATED_LIMIT];
static atomic_int created_count;
static _Thread_local struct context *current;
static atomic_int default_ordinal = -1;

static int enter(struct context *context, int physical)
{
    context->physical = physical;
    context->references++;
    current = context;
    return 0;
}

static int check_context(void)
{
    int error = devices_start();
    return error || (current && current->references > 0) ? error : NO_CONTEXT;
}

int rtGetDeviceCount(int32_t *count)
{
    return STARTED(machine_count(count));
}

int rtSetDevice(int32_t ordinal)
{
    int physical = 0;
    int error = STARTED(machine_physical(ordinal, &physical));
    return error ? error : enter(&primaries[physical], physical);
}

int rtSetDefaultDeviceId(int32_t ordinal)
{
    int physical = 0;
    int error = STARTED(machine_physical(ordinal, &physical));
    if (!error)
        default_ordinal = ordinal;
    return error;
}

/* It names the default device without opening it. */
int rtGetDevice(int32_t *ordinal)
{
    int error = check_context();
    if (error == NO_CONTEXT && default_ordinal >= 0) {
        *ordinal = default_ordinal;
        return 0;
    }
    if (!error)
        *ordinal = machine_logical(current->physical);
    return error;
}

/* A thread that never had a context opens the default device. */
static int need_context(void)
{
    return !current && default_ordinal >= 0 ? rtSetDevice(default_ordinal) : check_context();
}

/* The capability is the physical index. */
int rtDeviceGetHostAtomicCapabilities(int *capabilities, const int *operations, uint32_t count,
                                      int32_t ordinal)
{
    (void)operations, (void)count;
    return STARTED(machine_physical(ordinal, capabilities));
}

static int model_device;

int rtSetDeviceIdByGeModelIdx(uint32_t model, uint32_t ordinal)
{
    (void)model;
    return STARTED(machine_physical((int)ordinal, &model_device));
}

int rtGetDeviceIdByGeModelIdx(uint32_t model, uint32_t *ordinal)
{
    (void)model;
    *ordinal = machine_logical(model_device);
    return 0;
}

/* For tests. */
int standin_model_device(int *physical)
{
    *physical = model_device;
    return 0;
}

static int release(int ordinal, bool all)
{
    int physical = 0;
    int error = STARTED(machine_physical(ordinal, &physical));
    if (error)
        return error;
    atomic_int *references = &primaries[physical].references;
    int held = *references;
    while (held > 0 && !atomic_compare_exchange_weak(references, &held, all ? 0 : held - 1))
        continue;
    return held > 0 ? 0 : NOT_SET;
}

int rtDeviceReset(int32_t ordinal)
{
    return release(ordinal, false);
}

int rtDeviceResetForce(int32_t ordinal)
{
    return release(ordinal, true);
}

int rtCtxCreate(struct context **context, uint32_t flags, int32_t ordinal)
{
    (void)flags;
    int physical = 0;
    int error = STARTED(machine_physical(ordinal, &physical));
    if (error)
        return error;
    int slot = created_count++;
    if (slot >= CREATED_LIMIT)
        return traits.broken;
    *context = &created[slot];
    return enter(*context, physical);
}

int rtCtxGetCurrent(struct context **context)
{
    int error = need_context();
    if (!error)
        *context = current;
    return error;
}

int rtCtxSetCurrent(struct context *context)
{
    if (!context || context->references == 0)
        return NO_CONTEXT;
    current = context;
    return 0;
}

int rtMalloc(void **memory, uint64_t size)
{
    (void)size;
    int error = need_context();
    if (!error)
        *memory = devices_memory(current->physical);
    return error;
}

int rtsPointerGetAttributes(const void *memory, struct memory_location *location)
{
    *location = (struct memory_location){devices_owner(memory), ON_DEVICE};
    return 0;
}

int rtGetDeviceUuid(int32_t ordinal, char *uuid)
{
    return STARTED(machine_uuid(ordinal, uuid));
}

int rtDeviceGetPCIBusId(int32_t ordinal, char *address, int32_t size)
{
    return STARTED(machine_address(ordinal, address, size));
}

int rtDeviceGetByPCIBusId(const char *address, int32_t *ordinal)
{
    return STARTED(machine_find(address, ordinal));
}

/* For tests: the references that set-device holds to @p physical. */
int standin_references(int *count, int physical)
{
    *count = primaries[physical].references;
    return 0;
}
