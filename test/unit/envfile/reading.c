#include "reading.h"

#include <string.h>

#define MASK "HIP_VISIBLE_DEVICES"

static struct arena storage;
struct arena *const arena = &storage;

const char *spelt_out(const char *text)
{
    char *whole = arena_alloc(arena, strlen(text) * strlen(MASK) + 1);

    for (char *end = whole; *text; text++)
        end = mempcpy(end, *text == '@' ? MASK : text, *text == '@' ? strlen(MASK) : 1);
    return whole;
}

struct envfile read_text(const char *path, const char *text)
{
    struct envfile file;

    text = spelt_out(text);
    cr_assert_eq(envfile_parse(arena, path, NULL, text, strlen(text), &file), 0, "%s\n%s", text,
                 file.refusal.reason);
    return file;
}

static const char *describe_line(const struct assignment *line)
{
    const char *name = text_equal(line->name, MASK) ? "" : text_join(arena, line->name, "=", "");

    return text_format(arena, " %d:%s%s%s%s", line->line, name,
                       line->value     ? line->value
                       : line->unknown ? ""
                                       : "-",
                       line->unknown ? "?" : "", line->note ? "*" : "");
}

static const char *describe_environment(const struct file_environment *one)
{
    const struct device_request *request = &one->scope.request;
    const char *text = "";

    if (request->count || request->is_job)
        text = text_format(arena, " [%s%d]", request->is_job ? "job " : "", request->count);
    for (struct assignment **line = one->assignments; *line; line++)
        text = text_join(arena, text, describe_line(*line), "");
    if (one->doubt)
        text = text_format(arena, "%s ~%d", text, one->doubt->line);
    for (const struct file_finding *fault = one->findings; fault; fault = fault->next)
        text =
            text_format(arena, "%s !%s:%d", text, finding_name(fault->finding.code), fault->line);
    return *text ? text : " none";
}

static const char *describe(const struct envfile *file)
{
    const char *text = "";

    for (const struct file_environment *one = file->environments; one; one = one->next)
        text = text_join(arena, text, describe_environment(one), one->next ? " |" : "");
    for (int i = 0; i < file->unread.count; i++)
        text = text_format(arena, "%s unread:%d", text, file->unread.first[i].line);
    return text + 1;
}

void expect_rows(const char *format, const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct envfile file = read_text(NULL, row->text);
        const char *read = describe(&file);

        cr_expect_str_eq(read, row->read, "%s\ngives: %s\n  not: %s", row->text, read, row->read);
        if (format)
            cr_expect_str_eq(file.format, format, "%s\nis taken for: %s", row->text, file.format);
    }
}
