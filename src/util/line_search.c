#include "util/line_search.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "util/kernel.h"
#include "util/text.h"

enum {
    BUFFER_SIZE = 2 * PATH_MAX,
};

char *line_search(struct arena *arena, const char *path,
                  bool (*matches)(const char *line, const void *wanted), const void *wanted)
{
    char *buffer = arena_alloc(arena, BUFFER_SIZE);
    long file = buffer ? kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0) : -1;
    char *found = NULL;
    size_t held = 0;
    long length;

    if (file < 0)
        return NULL;
    while (!found &&
           (length = kernel_call(SYS_read, file, buffer + held, BUFFER_SIZE - held, 0)) > 0) {
        char *line = buffer;
        char *end;

        held += (size_t)length;
        for (; !found && (end = memchr(line, '\n', held - (size_t)(line - buffer)));
             line = end + 1) {
            *end = '\0';
            if (matches(line, wanted))
                found = line;
        }
        held -= (size_t)(line - buffer);
        if (!found)
            memmove(buffer, line, held);
    }
    kernel_call(SYS_close, file, 0, 0, 0);
    return found;
}

static bool starts_with(const char *line, const void *prefix)
{
    return text_after(line, prefix);
}

char *line_starting(struct arena *arena, const char *path, const char *prefix)
{
    return line_search(arena, path, starts_with, prefix);
}
