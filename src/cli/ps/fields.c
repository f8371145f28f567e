#include "cli/ps/fields.h"

#include <stdlib.h>
#include <string.h>

#include "probe/file.h"
#include "util/text.h"

enum {
    SIZE_LIMIT = 1024 * 1024,
};

const char *fields_read(struct arena *arena, const char *path)
{
    struct contents contents;

    return file_read(arena, path, SIZE_LIMIT, &contents) == 0 ? contents.bytes : "";
}

const char *fields_text(struct arena *arena, const char *text, const char *key)
{
    while (*text) {
        const char *value = text_after(text, key);

        if (value) {
            value += strspn(value, " \t");
            return text_copy(arena, value, strcspn(value, "\n"));
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return NULL;
}

long fields_number(struct arena *arena, const char *text, const char *key)
{
    const char *value = fields_text(arena, text, key);

    return value && is_digit(*value) ? strtol(value, NULL, 10) : -1;
}
