#include "registry/uuid.h"

#include <string.h>

enum {
    UUID_BYTES = 16,
};

void uuid_write(char text[DEVICE_UUID_SIZE], const char *prefix, const uint8_t *bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *end = stpcpy(text, prefix);

    for (int i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *end++ = '-';
        *end++ = digits[bytes[i] >> 4];
        *end++ = digits[bytes[i] & 0xf];
    }
    *end = '\0';
}

static int ask(const struct describing_calls *calls, uintptr_t function, uint8_t *bytes,
               uintptr_t device)
{
    if (calls->ordinal_first)
        return ((int (*)(uintptr_t, void *))function)(device, bytes);
    return ((int (*)(void *, uintptr_t))function)(bytes, device);
}

int uuid_read(char text[DEVICE_UUID_SIZE], const struct describing_calls *calls, uintptr_t function,
              uintptr_t slice_function, uintptr_t device)
{
    uint8_t card[UUID_BYTES + 1] = {0};
    uint8_t slice[UUID_BYTES];
    int error = ask(calls, function, card, device);

    if (!error && slice_function && ask(calls, slice_function, slice, device) == 0 &&
        memcmp(slice, card, UUID_BYTES) != 0) {
        uuid_write(text, "MIG-", slice);
    } else if (calls->uuid_is_text) {
        char *end = stpcpy(text, "GPU-");

        for (const uint8_t *byte = card; *byte; byte++)
            *end++ = (char)(*byte >= ' ' && *byte <= '~' ? *byte : '?');
        *end = '\0';
    } else {
        uuid_write(text, "GPU-", card);
    }
    return error;
}
