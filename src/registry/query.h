/* Questions that the shim and the probe ask a runtime. Each returns 0 or the vendor's error. */
#pragma once

#include "registry/interface.h"

/** A loaded library of @p api. In the shim, `find` reads its symbols; the probe uses dlsym(). */
struct query_target {
    const struct interface *api;
    const void *library;
    void *(*find)(const void *library, const char *name); /**< NULL if @p name is absent or NULL. */
};

enum {
    DEVICE_UUID_SIZE = 48,
};

/** Counts the devices. The runtime must be initialised, if it needs that. */
int query_count(struct query_target runtime, int *count);

/** As query_count(), but initialises the runtime if needed. @p function names the last call. */
int query_start(struct query_target runtime, int *count, const char **function);

/** The first of the library's functions that has @p role, or NULL. */
void *query_function_with(struct query_target runtime, enum role role);

/** Writes the UUID as a mask has it, "GPU-0123..."; or "" if the library cannot give UUIDs. */
int query_uuid(struct query_target runtime, int ordinal, char text[DEVICE_UUID_SIZE]);

/** Writes @p prefix, and then the 16 @p bytes as `01234567-89ab-cdef-0123-456789abcdef`. */
void uuid_write(char text[DEVICE_UUID_SIZE], const char *prefix, const uint8_t *bytes);

/** Level Zero's ze_device_properties_t. */
struct handle_properties {
    uint32_t structure_type;
    void *next;
    uint32_t device_type;
    uint8_t unused[76];
    uint8_t uuid[16];
    char name[256];
};

/**
 * For an interface with handles: counts the GPUs of every driver. If there is one at @p ordinal,
 * @p handle and @p properties receive it.
 */
int query_handles(struct query_target runtime, int *count, int ordinal, void **handle,
                  struct handle_properties *properties);
