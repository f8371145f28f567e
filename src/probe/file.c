#include "probe/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 64 * 1024,
};

static char *read_all(struct arena *arena, int descriptor, size_t *size)
{
    size_t capacity = FIRST_CAPACITY;
    char *bytes = arena_alloc(arena, capacity + 1);

    for (*size = 0; bytes;) {
        ssize_t got = read(descriptor, bytes + *size, capacity - *size);

        if (got == 0)
            return bytes;
        if (got < 0 && errno != EINTR)
            return NULL;
        if (got > 0)
            *size += (size_t)got;
        if (*size == capacity) {
            char *larger = arena_alloc(arena, (capacity *= 4) + 1);

            bytes = larger ? memcpy(larger, bytes, *size) : NULL;
        }
    }
    return NULL;
}

char *file_read(struct arena *arena, const char *path, size_t *size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return NULL;
    char *bytes = read_all(arena, descriptor, size);
    close(descriptor);
    return bytes;
}
