#include "devices.h"

#include <pthread.h>

static int cells[DEVICE_LIMIT];
static _Thread_local int current;

static void start(void)
{
    for (int physical = 0; physical < DEVICE_LIMIT; physical++)
        cells[physical] = physical;
    machine_read();
}

int devices_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return machine.error;
}

void *devices_memory(int physical)
{
    return &cells[physical];
}

int devices_owner(const void *memory)
{
    return STARTED(machine_logical(*(const int *)memory));
}

int devices_select(int ordinal)
{
    int physical;
    int error = STARTED(machine_physical(ordinal, &physical));
    if (!error)
        current = ordinal;
    return error;
}

int devices_current(int *ordinal)
{
    int error = devices_start();
    if (!error)
        *ordinal = current;
    return error;
}

int devices_allocate(void **memory)
{
    int physical = 0;
    int error = STARTED(machine_physical(current, &physical));
    if (!error)
        *memory = devices_memory(physical);
    return error;
}

const char *devices_error_text(int error)
{
    if (error == traits.invalid_device)
        return "invalid device";
    if (error == traits.no_device)
        return "no device";
    return error ? "the driver does not answer" : "no error";
}
