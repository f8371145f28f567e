#include "shim/loader/mapping.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/kernel.h"

enum {
    BUFFER_SIZE = 2 * PATH_MAX,
};

static bool line_covers(const char *line, uintptr_t address)
{
    char *end;

    return strtoul(line, &end, 16) <= address && *end == '-' &&
           address < strtoul(end + 1, NULL, 16);
}

static const char *find_path(long descriptor, char *buffer, uintptr_t address)
{
    size_t held = 0;
    long length;

    while ((length = kernel_call(SYS_read, descriptor, buffer + held, BUFFER_SIZE - held, 0)) > 0) {
        char *line = buffer;
        char *end;

        held += (size_t)length;
        for (; (end = memchr(line, '\n', held - (size_t)(line - buffer))); line = end + 1) {
            *end = '\0';
            if (line_covers(line, address))
                return strchr(line, '/');
        }
        held -= (size_t)(line - buffer);
        memmove(buffer, line, held);
    }
    return NULL;
}

const char *mapping_file_at(struct arena *arena, const void *address)
{
    char *buffer = arena_alloc(arena, BUFFER_SIZE);
    long descriptor =
        buffer ? kernel_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC, 0) : -1;

    if (descriptor < 0)
        return NULL;

    const char *path = find_path(descriptor, buffer, (uintptr_t)address);
    kernel_call(SYS_close, descriptor, 0, 0, 0);
    return path;
}
