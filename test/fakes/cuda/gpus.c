#include "gpus.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int gpu_count(void)
{
    const char *text = getenv("STANDIN_CUDA_COUNT");
    unsigned long count = text ? strtoul(text, NULL, 10) : 8;
    return count < GPU_LIMIT ? (int)count : GPU_LIMIT;
}

void gpu_uuid(int physical, unsigned char uuid[GPU_UUID_BYTES])
{
    memset(uuid, GPU_FIRST_BUS + physical, GPU_UUID_BYTES);
}

void gpu_uuid_text(int physical, char text[GPU_UUID_TEXT_SIZE])
{
    unsigned char uuid[GPU_UUID_BYTES];
    gpu_uuid(physical, uuid);
    text = stpcpy(text, "GPU");
    for (int i = 0; i < GPU_UUID_BYTES; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        text += snprintf(text, 3, "%02x", uuid[i]);
    }
}

/** The GPU at @p index in the driver's order. */
static int in_order(int index)
{
    const char *order = getenv("CUDA_DEVICE_ORDER");
    const char *text = getenv("STANDIN_CUDA_FASTEST");
    int fastest = text ? (int)strtol(text, NULL, 10) : 0;
    if ((order && strcmp(order, "PCI_BUS_ID") == 0) || index > fastest)
        return index;
    return index == 0 ? fastest : index - 1;
}

static int find_by_index(const char *entry)
{
    char *end;
    unsigned long index = strtoul(entry, &end, 10);
    return end != entry && index < (unsigned long)gpu_count() ? in_order((int)index) : -1;
}

static int find_by_uuid(const char *entry)
{
    int found = -1;
    if (strncmp(entry, "GPU-", 4) != 0)
        return -1;
    for (int physical = 0; physical < gpu_count(); physical++) {
        char uuid[GPU_UUID_TEXT_SIZE];
        gpu_uuid_text(physical, uuid);
        if (strncmp(entry, uuid, strcspn(entry, ",")) != 0)
            continue;
        if (found >= 0)
            return -1;
        found = physical;
    }
    return found;
}

int gpus_visible(const char *mask, int physical[GPU_LIMIT])
{
    int count = 0;
    if (!mask) {
        for (; count < gpu_count(); count++)
            physical[count] = in_order(count);
        return count;
    }

    bool named[GPU_LIMIT] = {0};
    int (*find)(const char *) = strncmp(mask, "GPU-", 4) == 0 ? find_by_uuid : find_by_index;
    for (const char *entry = mask;; entry++) {
        int found = find(entry);
        if (found < 0)
            return count;
        if (named[found])
            return 0;
        named[found] = true;
        physical[count++] = found;
        entry = strchr(entry, ',');
        if (!entry)
            return count;
    }
}
