#include "registry/query.h"

#include <string.h>

#include "util/text.h"

enum {
    UUID_BYTES = 16,
    DRIVER_LIMIT = 16,
    DEVICE_LIMIT = 256,
    TYPE_GPU = 1,
    STRUCTURE_PROPERTIES = 0x3,
};

_Static_assert(offsetof(struct handle_properties, uuid) == 96 &&
                   sizeof(struct handle_properties) == 368,
               "ze_device_properties_t");

/* Ask for the length first: some versions leave the count as it is if it is too large. */
static int list_devices(struct query_target runtime, void *driver, uint32_t *count, void **devices)
{
    int (*list)(void *, uint32_t *, void **) =
        runtime.find(runtime.library, runtime.api->handles->devices);
    int error = list ? list(driver, count, NULL) : 0;

    *count = *count < DEVICE_LIMIT ? *count : DEVICE_LIMIT;
    return error || !*count ? error : list(driver, count, devices);
}

static int list_drivers(struct query_target runtime, uint32_t *count, void **drivers)
{
    int (*list)(uint32_t *, void **) = runtime.find(runtime.library, runtime.api->count_function);
    int error = list(count, NULL);

    *count = *count < DRIVER_LIMIT ? *count : DRIVER_LIMIT;
    return error || !*count ? error : list(count, drivers);
}

int query_handles(struct query_target runtime, int *count, int ordinal, void **handle,
                  struct handle_properties *properties)
{
    int (*describe)(void *, void *) =
        runtime.find(runtime.library, runtime.api->handles->properties);
    void *drivers[DRIVER_LIMIT];
    uint32_t driver_count = 0;
    int error = list_drivers(runtime, &driver_count, drivers);

    *count = 0;
    for (uint32_t driver = 0; !error && driver < driver_count; driver++) {
        void *devices[DEVICE_LIMIT];
        uint32_t device_count = 0;

        error = list_devices(runtime, drivers[driver], &device_count, devices);
        for (uint32_t i = 0; describe && !error && i < device_count; i++) {
            struct handle_properties found = {.structure_type = STRUCTURE_PROPERTIES};

            /* The loader also lists the driver of an NPU, to which the mask does not apply. */
            error = describe(devices[i], &found);
            if (found.device_type == TYPE_GPU && (*count)++ == ordinal) {
                *handle = devices[i];
                *properties = found;
            }
        }
    }
    return error;
}

int query_count(struct query_target runtime, int *count)
{
    if (runtime.api->handles)
        return query_handles(runtime, count, -1, NULL, NULL);
    return ((int (*)(int *))runtime.find(runtime.library, runtime.api->count_function))(count);
}

/* Initialise only if the count needs it: after ours, the program's own aclInit() would fail. */
int query_start(struct query_target runtime, int *count, const char **function)
{
    const struct interface *api = runtime.api;
    int (*initialise)(uintptr_t) = runtime.find(runtime.library, api->init_function);
    /* Level Zero must always be initialised first. */
    int error = api->handles ? api->not_initialised : query_count(runtime, count);

    *function = api->count_function;
    if (!error || error != api->not_initialised || !initialise)
        return error;
    error = initialise(0);
    if (error == 0 || error == api->already_initialised)
        return query_count(runtime, count);
    *function = api->init_function;
    return error;
}

void *query_function_with(struct query_target runtime, enum role role)
{
    void *function = NULL;

    for (const struct function *row = runtime.api->functions; !function && row->name[0]; row++)
        if (row->role == role)
            function = runtime.find(runtime.library, row->name);
    return function;
}

void uuid_write(char text[DEVICE_UUID_SIZE], const char *prefix, const uint8_t *bytes)
{
    char *end = stpcpy(text, prefix);

    for (int i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *end++ = '-';
        end = text_put_hex(end, bytes[i], 2);
    }
    *end = '\0';
}

static int call_uuid_function(const struct describing_calls *calls, void *function, uint8_t *bytes,
                              int ordinal)
{
    if (calls->ordinal_first)
        return ((int (*)(int, void *))function)(ordinal, bytes);
    return ((int (*)(void *, int))function)(bytes, ordinal);
}

int query_uuid(struct query_target runtime, int ordinal, char text[DEVICE_UUID_SIZE])
{
    const struct describing_calls *calls = &runtime.api->describe;
    void *of_card = runtime.find(runtime.library, calls->uuid);
    void *of_slice = runtime.find(runtime.library, calls->slice_uuid);
    uint8_t card[UUID_BYTES + 1] = {0};
    uint8_t slice[UUID_BYTES];
    int error = of_card ? call_uuid_function(calls, of_card, card, ordinal) : 0;

    if (!of_card) {
        *text = '\0';
    } else if (!error && of_slice && call_uuid_function(calls, of_slice, slice, ordinal) == 0 &&
               memcmp(slice, card, UUID_BYTES) != 0) {
        uuid_write(text, "MIG-", slice);
    } else if (calls->uuid_is_text) {
        text_put_printable(stpcpy(text, "GPU-"), sizeof card, (const char *)card);
    } else {
        uuid_write(text, "GPU-", card);
    }
    return error;
}
