#include "devices.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_BUS = 0x10,
    SOCKET_SIZE = 2,
};

static struct {
    int error;
    int installed;
    int unreadable;
    int count;
    int visible[DEVICE_LIMIT];
    int memory[DEVICE_LIMIT];
} machine;

static _Thread_local int current;

static int number_in(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static bool has_fault(const char *name)
{
    const char *fault = getenv("STANDIN_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static int position_of(long physical)
{
    for (int ordinal = 0; ordinal < machine.count; ordinal++)
        if (machine.visible[ordinal] == physical)
            return ordinal;
    return -1;
}

/* Returns whether the list goes on. A repeat, or a forbidden descent, voids all of it. */
static bool show(long physical)
{
    if (physical >= machine.installed)
        return false;
    bool descends = machine.count > 0 && physical < machine.visible[machine.count - 1];
    if (position_of(physical) >= 0 || (descends && traits.must_ascend)) {
        machine.count = 0;
        return false;
    }
    machine.visible[machine.count++] = (int)physical;
    return true;
}

static const char *past_blanks(const char *text)
{
    return traits.trims_blanks ? text + strspn(text, " ") : text;
}

static void read_mask(const char *text)
{
    do {
        text = past_blanks(text);
        int width = 1;
        if (traits.knows_sockets && *text == 'S') {
            width = SOCKET_SIZE;
            text++;
        }
        if (!isdigit((unsigned char)*text))
            return;
        char *end;
        long number = strtol(text, &end, 10);
        text = past_blanks(end);
        if (number >= DEVICE_LIMIT || (*text && *text != ',' && !traits.must_ascend))
            return;
        for (int part = 0; part < width; part++)
            if (!show(number * width + part))
                return;
    } while (*text++ == ',');
}

static int compare(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

static void start(void)
{
    if (has_fault("crash"))
        (void)raise(SIGSEGV);
    while (has_fault("hang"))
        pause();
    machine.installed = number_in("STANDIN_DEVICES", 8);
    machine.unreadable = number_in("STANDIN_UNREADABLE", -1);
    if (has_fault("broken") || machine.installed > DEVICE_LIMIT) {
        machine.error = traits.broken;
        return;
    }

    const char *mask = traits.read_variable(traits.variables[0]);
    if (!mask && traits.variables[1])
        mask = traits.read_variable(traits.variables[1]);
    bool obeys = mask && !has_fault("ignore-mask");
    if (obeys)
        read_mask(mask);
    for (int physical = 0; physical < machine.installed; physical++) {
        machine.memory[physical] = physical;
        if (!obeys)
            show(physical);
    }
    if (has_fault("ignore-order"))
        qsort(machine.visible, machine.count, sizeof(int), compare);
    if (machine.count == 0)
        machine.error = traits.no_device;
}

int devices_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return machine.error;
}

int devices_count(int *count)
{
    int error = devices_start();
    if (!error)
        *count = machine.count;
    return error;
}

int devices_physical(int ordinal, int *physical)
{
    int error = devices_start();
    if (error)
        return error;
    if (ordinal < 0 || ordinal >= machine.count)
        return traits.invalid_device;
    *physical = machine.visible[ordinal];
    return 0;
}

int devices_ordinal(int physical)
{
    return devices_start() ? -1 : position_of(physical);
}

static int find_readable(int ordinal, int *physical)
{
    int error = devices_physical(ordinal, physical);
    return !error && *physical == machine.unreadable ? traits.broken : error;
}

int devices_name(int ordinal, char *name, int size)
{
    int physical = 0;
    int error = find_readable(ordinal, &physical);
    if (!error)
        (void)snprintf(name, size, "%s %d", traits.model, physical);
    return error;
}

int devices_uuid(int ordinal, char *uuid)
{
    int physical = 0;
    int error = find_readable(ordinal, &physical);
    if (!error)
        memset(uuid, FIRST_BUS + physical, UUID_SIZE);
    return error;
}

int devices_address(int ordinal, char *address, int size)
{
    int physical = 0;
    int error = find_readable(ordinal, &physical);
    if (!error)
        (void)snprintf(address, size, "0000:%02x:00.0", FIRST_BUS + physical);
    return error;
}

int devices_find(const char *address, int *ordinal)
{
    const char *bus = strchr(address, ':');
    int found = bus ? devices_ordinal((int)strtol(bus + 1, NULL, 16) - FIRST_BUS) : -1;
    if (found < 0)
        return traits.invalid_device;
    *ordinal = found;
    return 0;
}

void *devices_memory(int physical)
{
    return &machine.memory[physical];
}

int devices_owner(const void *memory)
{
    return devices_ordinal(*(const int *)memory);
}

int devices_select(int ordinal)
{
    int physical;
    int error = devices_physical(ordinal, &physical);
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
    int error = devices_physical(current, &physical);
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
