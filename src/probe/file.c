#include "probe/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 4096,
};

int file_read_descriptor(struct arena *arena, int file, size_t limit, struct contents *contents)
{
    struct stat status;
    size_t capacity = 0;

    *contents = (struct contents){0};
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size > limit)
        return -EFBIG;
    while (contents->size <= limit) {
        if (contents->size == capacity) {
            capacity = capacity ? capacity * 2 : FIRST_CAPACITY;

            char *larger = arena_alloc(arena, capacity + 1);
            if (!larger)
                return -ENOMEM;
            if (contents->bytes)
                memcpy(larger, contents->bytes, contents->size);
            contents->bytes = larger;
        }

        size_t room = (capacity <= limit ? capacity : limit + 1) - contents->size;
        ssize_t length = read(file, contents->bytes + contents->size, room);
        if (length <= 0)
            return length < 0 ? -errno : 0;
        contents->size += (size_t)length;
    }
    return -EFBIG;
}

int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -errno;

    int result = file_read_descriptor(arena, file, limit, contents);
    close(file);
    return result;
}
