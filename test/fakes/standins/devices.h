/*
 * What most stand-ins add to the machine: it starts at the first call, and each thread has its own
 * current device, which starts as 0. Functions return 0 or the vendor's error code.
 */
#pragma once

#include <stddef.h>

#include "../machine/machine.h"

#pragma GCC visibility push(hidden)

enum {
    NAME_SIZE = 256,
};

/** Reads the mask, the first time. */
int devices_start(void);

/** Makes @p call, one of machine.h's, after the start. */
#define STARTED(call) (devices_start(), (call))

/** Memory on @p physical: it holds that index as an int, so that its owner can report it. */
void *devices_memory(int physical);

/** The ordinal of the device that @p memory is on. */
int devices_owner(const void *memory);

int devices_select(int ordinal);
int devices_current(int *ordinal);
int devices_allocate(void **memory);

const char *devices_error_text(int error);

#pragma GCC visibility pop

/* Names are built from a prefix that the build defines. */
#define JOIN_(one, other) one##other
#define JOIN(one, other) JOIN_(one, other)
