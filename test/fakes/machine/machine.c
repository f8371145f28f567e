#include "machine.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SOCKET_SIZE = 2,
};

struct machine machine;

/** The device that the driver puts before the others. */
static int fastest;
static const char *node_stem;

static int number_in(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

bool machine_switch_is(const char *name, const char *value)
{
    const char *text = getenv(name);
    return text && strcmp(text, value) == 0;
}

static bool has_fault(const char *name)
{
    return machine_switch_is("FAKE_FAULT", name);
}

int machine_installed(void)
{
    int installed = number_in("FAKE_DEVICES", 8);
    return installed < DEVICE_LIMIT ? installed : DEVICE_LIMIT;
}

static const char *read_variable(const char *name)
{
    return traits.read_variable ? traits.read_variable(name) : getenv(name);
}

int machine_logical(int physical)
{
    for (int logical = 0; logical < machine.count; logical++)
        if (machine.visible[logical] == physical)
            return logical;
    return -1;
}

/* Returns whether the list goes on. */
static bool show(int physical)
{
    if (physical < 0)
        return false;
    bool repeats = machine_logical(physical) >= 0;
    bool descends = machine.count > 0 && physical < machine.visible[machine.count - 1];
    if (repeats && traits.repeat == IS_SKIPPED)
        return true;
    if (repeats && traits.repeat == IS_AN_INVALID_DEVICE)
        machine.error = traits.invalid_device;
    if (repeats || (descends && traits.must_ascend)) {
        machine.count = 0;
        return false;
    }
    machine.visible[machine.count++] = physical;
    return true;
}

/* A node that works is /dev/zero. They are numbered backwards, as nothing says they may not be. */
static bool has_node(int physical)
{
    char path[64];

    if (!node_stem)
        return true;
    (void)snprintf(path, sizeof path, "%s%d", node_stem, machine.installed - 1 - physical);

    int node = open(path, O_RDWR | O_CLOEXEC);
    if (node < 0)
        return false;
    bool works = read(node, path, 1) == 1;
    close(node);
    return works;
}

/** The device at @p index in the driver's order, or -1. */
static int in_order(unsigned long index)
{
    for (int place = 0; place < machine.installed; place++) {
        int physical = place == 0 ? fastest : place - (place <= fastest);

        if (has_node(physical) && index-- == 0)
            return physical;
    }
    return -1;
}

static const char *past_blanks(const char *text)
{
    return traits.trims_blanks ? text + strspn(text, " ") : text;
}

static bool show_index(const char *entry)
{
    bool is_lenient = traits.stray_text == READS_LIKE_STRTOUL;
    int width = 1;

    entry = past_blanks(entry);
    if (traits.knows_sockets && *entry == 'S') {
        width = SOCKET_SIZE;
        entry++;
    }
    char *end;
    unsigned long number = strtoul(entry, &end, 10);
    if (end == entry || number >= DEVICE_LIMIT || (!is_lenient && (*entry < '0' || *entry > '9')))
        return false;
    bool is_clean = strcspn(past_blanks(end), ",") == 0;
    if (!is_clean && traits.stray_text == ENDS_BEFORE_THE_ENTRY)
        return false;
    for (int part = 0; part < width; part++)
        if (!show(in_order(number * width + part)))
            return false;
    return is_clean || is_lenient;
}

static bool is_uuid(const char *entry)
{
    return traits.knows_uuids && strncmp(entry, "GPU-", 4) == 0;
}

/* The entry may be any prefix that only one device has. */
static bool show_uuid(const char *entry)
{
    int found = -1;
    for (int physical = 0; is_uuid(entry) && physical < machine.installed; physical++) {
        char uuid[UUID_TEXT_SIZE];
        machine_uuid_text(physical, uuid);
        if (strncmp(entry, uuid, strcspn(entry, ",")) != 0 || !has_node(physical))
            continue;
        if (found >= 0)
            return false;
        found = physical;
    }
    return show(found);
}

static void read_mask(void)
{
    const char *entry = read_variable(traits.variables[0]);
    if (!entry && traits.variables[1])
        entry = read_variable(traits.variables[1]);
    if (!entry || has_fault("ignore-mask")) {
        for (; in_order(machine.count) >= 0; machine.count++)
            machine.visible[machine.count] = in_order(machine.count);
        return;
    }
    bool (*show_entry)(const char *) = is_uuid(entry) ? show_uuid : show_index;
    while (show_entry(entry) && (entry = strchr(entry, ',')))
        entry++;
}

/** Returns whether the driver knows the order that is asked for. */
static bool read_order(void)
{
    const char *order = traits.order_variable ? getenv(traits.order_variable) : NULL;
    bool by_bus = order && strcmp(order, "PCI_BUS_ID") == 0;

    fastest = by_bus ? 0 : number_in("FAKE_FASTEST", 0);
    return !order || by_bus || strcmp(order, "FASTEST_FIRST") == 0;
}

static int compare(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

int machine_read(void)
{
    if (has_fault("crash"))
        (void)raise(SIGSEGV);
    while (has_fault("hang"))
        pause();
    node_stem = getenv("FAKE_NODES");
    machine.count = 0;
    machine.installed = machine_installed();
    machine.unreadable = number_in("FAKE_UNREADABLE", -1);
    machine.counts_negative = has_fault("negative-count");
    machine.next_count_fails = has_fault("first-count-fails");
    machine.error = number_in("FAKE_ERROR", has_fault("broken") ? traits.broken : 0);
    if (!machine.error && !read_order())
        machine.error = traits.invalid_device;
    if (!machine.error)
        read_mask();
    if (has_fault("ignore-order"))
        qsort(machine.visible, machine.count, sizeof(int), compare);
    if (!machine.error && machine.count == 0)
        machine.error = traits.no_device;
    return machine.error;
}

int machine_count(int *count)
{
    if (machine.next_count_fails && atomic_exchange(&machine.next_count_fails, false))
        return traits.broken;
    if (!machine.error)
        *count = machine.counts_negative ? -1 : machine.count;
    return machine.error;
}

int machine_physical(int logical, int *physical)
{
    if (machine.error)
        return machine.error;
    if (logical < 0 || logical >= machine.count)
        return traits.invalid_device;
    *physical = machine.visible[logical];
    return 0;
}

static int find_readable(int logical, int *physical)
{
    int error = machine_physical(logical, physical);
    return !error && *physical == machine.unreadable ? traits.broken : error;
}

int machine_name(int logical, char *name, int size)
{
    int physical = 0;
    int error = find_readable(logical, &physical);
    if (!error)
        (void)snprintf(name, size, "%s %d", traits.model, physical);
    return error;
}

int machine_uuid(int logical, void *uuid)
{
    int physical = 0;
    int error = find_readable(logical, &physical);
    if (!error)
        memset(uuid, FIRST_BUS + physical, UUID_SIZE);
    return error;
}

int machine_address(int logical, char *address, int size)
{
    int physical = 0;
    int error = find_readable(logical, &physical);
    if (!error)
        (void)snprintf(address, size, "0000:%02x:00.0", FIRST_BUS + physical);
    return error;
}

int machine_find(const char *address, int *logical)
{
    const char *bus = strchr(address, ':');
    int found = bus ? machine_logical((int)strtol(bus + 1, NULL, 16) - FIRST_BUS) : -1;
    if (found < 0)
        return traits.invalid_device;
    *logical = found;
    return 0;
}

void machine_uuid_text(int physical, char text[UUID_TEXT_SIZE])
{
    text = stpcpy(text, "GPU");
    for (int i = 0; i < UUID_SIZE; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        text += snprintf(text, 3, "%02x", (unsigned char)(FIRST_BUS + physical));
    }
}
