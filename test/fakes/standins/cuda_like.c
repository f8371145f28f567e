/*
 * A runtime with CUDA's calls under the prefix PREFIX. The build defines that, TRAITS, and
 * READ_VARIABLE where a driver library reads the mask. With BARE it has only three functions.
 */
#include "devices.h"

#define API(name) JOIN(PREFIX, name)

#ifdef READ_VARIABLE
char *READ_VARIABLE(const char *name);
#else
#define READ_VARIABLE NULL
#endif

#ifndef CODES
#define CODES .invalid_device = 101, .no_device = 100, .broken = 999
#endif

#ifndef ERROR_TEXT
#define ERROR_TEXT GetErrorString
#endif

const struct traits traits = {TRAITS, CODES, .read_variable = READ_VARIABLE};

static _Thread_local int last_error;

static int noted(int error)
{
    if (error)
        last_error = error;
    return error;
}

int API(GetDeviceCount)(int *count)
{
    *count = 0;
    return noted(STARTED(machine_count(count)));
}

int API(SetDevice)(int ordinal)
{
    return noted(devices_select(ordinal));
}

int API(Malloc)(void **memory, size_t size)
{
    (void)size;
    return noted(devices_allocate(memory));
}

#ifndef BARE

enum {
    DEVICE_MEMORY = 2,
};

struct pointer_attributes {
    int type;
    int ordinal;
};

int API(GetDevice)(int *ordinal)
{
    return noted(devices_current(ordinal));
}

int API(GetDeviceProperties)(char name[NAME_SIZE], int ordinal)
{
    return noted(STARTED(machine_name(ordinal, name, NAME_SIZE)));
}

int API(DeviceGetPCIBusId)(char *address, int size, int ordinal)
{
    return noted(STARTED(machine_address(ordinal, address, size)));
}

int API(DeviceGetByPCIBusId)(int *ordinal, const char *address)
{
    return noted(STARTED(machine_find(address, ordinal)));
}

int API(PointerGetAttributes)(struct pointer_attributes *attributes, const void *memory)
{
    *attributes = (struct pointer_attributes){DEVICE_MEMORY, devices_owner(memory)};
    return 0;
}

int API(GetLastError)(void)
{
    int error = last_error;
    last_error = 0;
    return error;
}

int API(PeekAtLastError)(void)
{
    return last_error;
}

const char *API(ERROR_TEXT)(int error)
{
    return devices_error_text(error);
}

#endif

#ifdef POOLS

/* A pool is memory on its device, so that a test can tell where it is. */
int API(DeviceGetDefaultMemPool)(void **pool, int ordinal)
{
    int physical = 0;
    int error = STARTED(machine_physical(ordinal, &physical));
    if (!error)
        *pool = devices_memory(physical);
    return noted(error);
}

#endif

#ifdef ADVISES_BY_LOCATION

struct location {
    int type;
    int ordinal;
};

/* Version 3 of T-Head's interface. It writes the physical index into the memory. */
int API(MemAdvise)(int *memory, size_t size, int advice, struct location location)
{
    (void)size, (void)advice;
    return noted(location.type == 1 ? STARTED(machine_physical(location.ordinal, memory)) : 1);
}

/* Version 2 lacks it. */
int API(MemGetDefaultMemPool)(void)
{
    return 1;
}

#endif

#ifdef HIP_LIKE

int API(Init)(unsigned flags)
{
    (void)flags;
    return noted(devices_start());
}

int API(DeviceGetName)(char *name, int size, int ordinal)
{
    return noted(STARTED(machine_name(ordinal, name, size)));
}

#endif
