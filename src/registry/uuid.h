/* Asking a runtime for a device's UUID. The shim and the probe each find the functions. */
#pragma once

#include <stdint.h>

#include "registry/interface.h"

enum {
    DEVICE_UUID_SIZE = 48,
};

/** Writes @p prefix, and then the 16 @p bytes as `01234567-89ab-cdef-0123-456789abcdef`. */
void uuid_write(char text[DEVICE_UUID_SIZE], const char *prefix, const uint8_t *bytes);

/**
 * Writes the name that a mask would use for @p device. @p function and @p slice_function, which may
 * be 0, are the addresses of the `uuid` and `slice_uuid` calls. Returns 0 or the vendor's code.
 */
int uuid_read(char text[DEVICE_UUID_SIZE], const struct describing_calls *calls, uintptr_t function,
              uintptr_t slice_function, uintptr_t device);
