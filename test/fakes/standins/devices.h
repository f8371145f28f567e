/*
 * The simulated devices behind every stand-in runtime. __init__.py lists the switches.
 *
 * Nothing here comes from src/: a stand-in that shared the product's tables would agree with its
 * mistakes. Functions return 0 or the vendor's error code.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

enum {
    DEVICE_LIMIT = 64,
    NAME_SIZE = 256,
    UUID_SIZE = 16,
};

/** What differs between vendors. The lowest library of each stand-in defines it. */
struct traits {
    const char *model;
    const char *variables[2]; /**< The first that is set is the mask. */
    char *(*read_variable)(const char *name);
    int invalid_device;
    int no_device;
    int broken;
    bool trims_blanks;
    bool knows_sockets; /**< `S1` is devices 2 and 3. */
    bool must_ascend;   /**< Also keeps the digits that begin a bad entry. */
};

extern const struct traits traits;

/** Reads the mask, the first time. Every other function here calls it. */
int devices_start(void);

/** Leaves @p count alone if it fails. */
int devices_count(int *count);

int devices_physical(int ordinal, int *physical);

/** The ordinal of @p physical, or -1 if the mask hides it. */
int devices_ordinal(int physical);

/** `<model> <physical>` */
int devices_name(int ordinal, char *name, int size);

/** Sixteen bytes of 0x10 + physical. */
int devices_uuid(int ordinal, char *uuid);

/** Bus 0x10 + physical. */
int devices_address(int ordinal, char *address, int size);

int devices_find(const char *address, int *ordinal);

/** Memory on @p physical: it holds that index as an int, so that its owner can report it. */
void *devices_memory(int physical);

/** The ordinal of the device that @p memory is on. */
int devices_owner(const void *memory);

/* CUDA's rule for threads: each has its own current device, which starts as 0. */
int devices_select(int ordinal);
int devices_current(int *ordinal);
int devices_allocate(void **memory);

const char *devices_error_text(int error);

#pragma GCC visibility pop

/* Names are built from a prefix that the build defines. */
#define JOIN_(one, other) one##other
#define JOIN(one, other) JOIN_(one, other)
