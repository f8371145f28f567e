/* Input: a file for `visshim doctor --env-file`. */
#include "cli/doctor/envfile.h"

#include <string.h>

#include "cli/shellword.h"
#include "fuzz.h"

static struct envfile parse(const char *bytes, size_t size)
{
    struct envfile file;

    REQUIRE(envfile_parse(arena, bytes, size, &file) == 0);
    return file;
}

static void check_gives(char *const *expected, const char *bytes, size_t size)
{
    char *const *got = parse(bytes, size).environment;

    for (; *expected; expected++, got++)
        REQUIRE(text_equal(*got, *expected));
    REQUIRE(!*got);
}

static void check_shape(const struct envfile *file)
{
    const char *previous = "";

    for (char *const *entry = file->environment; *entry; entry++) {
        const char *name = entry_name(arena, *entry);

        REQUIRE(strchr(*entry, '=') && strcmp(previous, name) < 0);
        previous = name;
    }
    REQUIRE(file->remark_count <= (int)LENGTH(file->remarks));
    for (int i = 0; i < file->remark_count; i++) {
        const struct remark *remark = &file->remarks[i];

        REQUIRE(remark->line > (i ? remark[-1].line : 0) && !strchr(remark->text, '\n'));
        REQUIRE(!remark->reason == (remark->kind == REMARK_UNQUOTED));
    }
}

static bool has_shell_name(const char *entry)
{
    const char *end = entry;

    while (is_letter(*end) || *end == '_' || (end > entry && is_digit(*end)))
        end++;
    return *end == '=';
}

/* Saved as `export` lines or by `env -0`, the variables come back as they were. */
static void check_saved_again(char *const *environment)
{
    size_t count = 0;
    size_t room = 1;
    char **kept = allocate(environment_length(environment) + 1, sizeof *kept);

    for (; *environment; environment++) {
        room += strlen(*environment) + 1;
        if (has_shell_name(*environment))
            kept[count++] = *environment;
    }

    const char *script = "";
    char *records = allocate(room, 1);
    char *end = records;
    for (char *const *entry = kept; *entry; entry++) {
        const char *name = entry_name(arena, *entry);

        script = text_format(arena, "%sexport %s=%s\n", script, name,
                             shell_word_quote(arena, entry_value(*entry, name)));
        end = stpcpy(end, *entry) + 1;
    }
    check_gives(kept, script, strlen(script));
    /* A lone record that ends in a newline looks like a line with padding. */
    if (count > 1)
        check_gives(kept, records, (size_t)(end - records));
}

/* ASCII text means the same once Windows has saved it, in UTF-16 and with CR LF. */
static void check_saved_on_windows(char *const *environment, const char *bytes, size_t size)
{
    char *wide = allocate(2 * size + 1, 2);
    char *end = mempcpy(wide, "\xff\xfe", 2);

    for (size_t i = 0; i < size; i++) {
        if (!bytes[i] || bytes[i] & 0x80)
            return;
        if (bytes[i] == '\n')
            end = mempcpy(end, "\r", 2);
        *end = bytes[i];
        end += 2;
    }
    check_gives(environment, wide, (size_t)(end - wide));
}

void fuzz(char *bytes, size_t size)
{
    struct envfile file = parse(bytes, size);

    check_shape(&file);
    check_saved_again(file.environment);
    check_saved_on_windows(file.environment, bytes, size);
}
