/* Finding the GPUs of an interface with handles. The signatures and layouts are Level Zero's. */
#pragma once

#include <stdint.h>

#include "registry/interface.h"

/** A library's functions, which the shim and the probe each look up in their own way. */
struct handle_functions {
    uintptr_t drivers;
    uintptr_t devices;
    uintptr_t properties;
};

struct handle_properties {
    uint32_t structure_type;
    void *next;
    uint32_t device_type;
    uint8_t unused[76];
    uint8_t uuid[16];
    char name[256];
};

struct handle_pci_properties {
    uint32_t structure_type;
    void *next;
    uint32_t domain, bus, device, function;
    uint64_t speed[2];
};

/** These two return 0 or the vendor's code. */
int handle_read_properties(uintptr_t function, void *device, struct handle_properties *properties);
int handle_read_pci(uintptr_t function, void *device, struct handle_pci_properties *properties);

/**
 * Counts the GPUs of every driver. If @p found is not NULL, it receives the handle of the one at
 * @p ordinal. Returns 0 or the vendor's code.
 */
int handles_count(const struct handle_functions *functions, int *count, int ordinal, void **found);
