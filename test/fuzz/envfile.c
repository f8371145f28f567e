/* Input: a file for `visshim doctor --env-file`. */
#include "cli/envfile/envfile.h"

#include <errno.h>
#include <string.h>

#include "fuzz.h"
#include "util/text.h"

/* A file that is refused has no environment. */
static struct envfile parse(const char *bytes, size_t size)
{
    struct envfile file;
    int status = envfile_parse(arena, NULL, NULL, bytes, size, &file);

    REQUIRE(status == (file.refusal.reason ? -EINVAL : 0));
    if (file.refusal.reason)
        file.environments = NULL;
    return file;
}

static void check_equal(char *const *expected, char *const *got)
{
    for (; *expected; expected++, got++)
        REQUIRE(text_equal(*got, *expected));
    REQUIRE(!*got);
}

static void check_gives(char *const *expected, const char *bytes, size_t size)
{
    struct envfile file = parse(bytes, size);

    REQUIRE(file.environments && file.environment_count == 1);
    check_equal(expected, file.environments->variables);
}

static void check_printable(const char *text)
{
    for (; text && *text; text++)
        REQUIRE(*text >= ' ' && *text <= '~');
}

static void check_shape(struct file_environment *environment)
{
    const char *previous = "";

    for (char *const *entry = environment->variables; *entry; entry++) {
        const char *name = entry_name(arena, *entry);

        REQUIRE(strchr(*entry, '=') && strcmp(previous, name) < 0);
        previous = name;
    }
    check_printable(environment->name);
    for (const struct file_command *one = environment->commands; one; one = one->next_alike)
        check_printable(one->name);
    for (struct assignment **one = environment->assignments; *one; one++) {
        const char *value = environment_get(environment->variables, (*one)->name);

        REQUIRE((*one)->line > 0 && ((*one)->fault || text_equal(value, (*one)->value)));
        check_printable((*one)->note);
        check_printable((*one)->unknown);
    }
    envfile_check_request(arena, environment, registry_vendors[0], 2);
    for (const struct file_finding *one = environment->findings; one; one = one->next) {
        REQUIRE(one->line > 0);
        check_printable(one->finding.message);
        check_printable(one->finding.fix.advice);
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
        /* Braces may be a template's, and the readers keep some noncharacters as marks. */
        if (has_shell_name(*environment) && !strchr(*environment, '{') &&
            !strstr(*environment, "\xef\xb7"))
            kept[count++] = *environment;
    }

    const char *script = "";
    char *records = allocate(room, 1);
    char *end = records;
    for (char *const *entry = kept; *entry; entry++) {
        const char *name = entry_name(arena, *entry);

        script = text_format(arena, "%sexport %s=%s\n", script, name,
                             text_shell_word(arena, entry_value(*entry, name)));
        end = stpcpy(end, *entry) + 1;
    }
    check_gives(kept, script, strlen(script));
    /* A lone record that ends in a newline looks like a line with padding. */
    if (count > 1)
        check_gives(kept, records, (size_t)(end - records));
}

/* ASCII text means the same once Windows has saved it, in UTF-16 and with CR LF. */
static void check_saved_on_windows(const struct file_environment *expected, const char *bytes,
                                   size_t size)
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

    const struct file_environment *got = parse(wide, (size_t)(end - wide)).environments;
    for (; expected && got; expected = expected->next, got = got->next)
        check_equal(expected->variables, got->variables);
    REQUIRE(!expected && !got);
}

void fuzz(char *bytes, size_t size)
{
    struct envfile file = parse(bytes, size);

    REQUIRE(file.refusal.reason || file.environments);
    for (struct file_environment *one = file.environments; one; one = one->next)
        check_shape(one);
    if (file.environments)
        check_saved_again(file.environments->variables);
    check_saved_on_windows(file.environments, bytes, size);
}
