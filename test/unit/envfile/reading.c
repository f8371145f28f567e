#include "reading.h"

#include <string.h>

#define MASK "HIP_VISIBLE_DEVICES"

static struct arena storage;
struct arena *const arena = &storage;

const char *spelt_out(const char *text)
{
    struct buffer whole = {.arena = arena};

    for (; *text; text++)
        buffer_add(&whole, *text == '@' ? MASK : text, *text == '@' ? strlen(MASK) : 1);
    return buffer_text(&whole);
}

struct envfile read_text(const char *path, const char *text)
{
    struct envfile file;

    text = spelt_out(text);
    cr_assert_eq(envfile_parse(arena, path, text, strlen(text), &file), 0, "%s\n%s", text,
                 file.refusal);
    return file;
}

static const char *describe_line(const struct assignment *line)
{
    const char *name = text_equal(line->name, MASK) ? "" : text_join(arena, line->name, "=", "");
    const char *value = line->value ? line->value : line->unknown ? "?" : "-";
    const char *text = text_format(arena, "%d:%s%s", line->line, name, value);

    if (!line->fault)
        return text_join(arena, text, line->note || line->lacks_export ? "*" : "", "");

    const char *meant = strchr(line->fault->fix, '=');
    return text_format(arena, "%s!%s(%s)", text, finding_name(line->fault->code),
                       meant ? meant + 1 : "");
}

static void add_word(struct buffer *text, const char *word)
{
    buffer_add(text, " ", text->length > 0);
    buffer_add_text(text, word);
}

static const char *describe(const struct envfile *file)
{
    struct buffer text = {.arena = arena};

    for (const struct file_environment *one = file->environments; one; one = one->next) {
        if (one->scope.request.count)
            add_word(&text, text_format(arena, "[%d]", one->scope.request.count));
        for (const struct assignment **line = one->assignments; *line; line++)
            add_word(&text, describe_line(*line));
        if (!one->assignments[0])
            add_word(&text, "none");
        if (one->next)
            add_word(&text, "|");
    }
    for (int i = 0; i < file->remark_count; i++)
        if (file->remarks[i].kind == REMARK_UNREAD)
            add_word(&text, text_format(arena, "unread:%d", file->remarks[i].line));
    return buffer_text(&text);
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
