/* Reads whole files into an arena, and finds fields in the text files of /proc and /sys. */
#include "probe/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 4096,
    ENVIRONMENT_LIMIT = 256 * 1024 * 1024,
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

int file_read_environment(struct arena *arena, int pid, char ***environment)
{
    const char *path = pid ? text_format(arena, "/proc/%d/environ", pid) : "/proc/self/environ";
    struct contents block = {0};
    size_t count = 0;
    int result = file_read(arena, path, ENVIRONMENT_LIMIT, &block);

    if (result < 0)
        return result;
    for (size_t i = 0; i < block.size; i++)
        count += block.bytes[i] == '=';

    char **next = *environment = arena_alloc(arena, (count + 1) * sizeof(*next));
    if (!next)
        return -ENOMEM;
    for (char *entry = block.bytes; entry < block.bytes + block.size; entry += strlen(entry) + 1)
        if (strchr(entry, '='))
            *next++ = entry;
    return 0;
}

const char *file_text(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    char *bytes = NULL;
    size_t room = 0;

    errno = 0;
    va_start(arguments, format);
    FILE *file = fopen(text_vformat(arena, format, arguments), "re");
    va_end(arguments);
    if (!file)
        return "";

    ssize_t length = getdelim(&bytes, &room, '\0', file);
    const char *text = length > 0 ? text_copy(arena, bytes, (size_t)length) : "";
    free(bytes);
    fclose(file);
    return text;
}

const char **files_matching(struct arena *arena, const char *format, ...)
{
    static const char *none[] = {NULL};
    va_list arguments;
    glob_t found = {0};

    va_start(arguments, format);
    glob(text_vformat(arena, format, arguments), GLOB_BRACE, NULL, &found);
    va_end(arguments);

    const char **paths = arena_alloc(arena, (found.gl_pathc + 1) * sizeof *paths);
    for (size_t i = 0; paths && i < found.gl_pathc; i++)
        paths[i] = text_duplicate(arena, found.gl_pathv[i]);
    globfree(&found);
    return paths ? paths : none;
}

static const char *find_field(const char *text, const char *key)
{
    while (*text) {
        const char *value = text_after(text, key);

        if (value)
            return value + strspn(value, " \t");
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return NULL;
}

const char *field_text(struct arena *arena, const char *text, const char *key)
{
    const char *value = find_field(text, key);

    return value ? text_copy(arena, value, strcspn(value, "\n")) : NULL;
}

long field_number(const char *text, const char *key)
{
    const char *value = find_field(text, key);

    return value && is_digit(*value) ? strtol(value, NULL, 10) : -1;
}

const char *mapped_code(const char *line)
{
    const char *permissions = strchr(line, ' ');
    const char *path = permissions ? strstr(permissions, " /") : NULL;

    return path && path > permissions + 3 && permissions[3] == 'x' ? path + 1 : NULL;
}
