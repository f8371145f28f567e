#include "cli/envfile/envfile.h"

#include <errno.h>

#include "cli/envfile/encoding.h"
#include "cli/envfile/formats.h"

static const struct {
    const char *name;
    void (*read)(struct reader *reader, const char *text, int line);
    enum syntax syntax;
} formats[] = {
    [FORMAT_LIST] = {"list of variables", list_read, SYNTAX_DOTENV},
    [FORMAT_SHELL] = {"shell script", shell_read, SYNTAX_SHELL},
    [FORMAT_SYSTEMD] = {"systemd unit", systemd_read, SYNTAX_SYSTEMD},
    [FORMAT_DOCKERFILE] = {"Dockerfile", dockerfile_read, SYNTAX_DOCKERFILE},
    [FORMAT_YAML] = {"YAML", yaml_read, SYNTAX_YAML_MAP},
    [FORMAT_JSON] = {"JSON", json_read, SYNTAX_JSON_MAP},
};

static const char *with_continued_lines(struct reader *reader, const char *text)
{
    struct buffer lines = {.arena = reader->arena};

    for (const char *mark; (mark = strstr(text, MARK_JOIN)); text = mark + strlen(MARK_JOIN)) {
        buffer_add(&lines, text, (size_t)(mark - text));
        buffer_add_text(&lines, "\\\n");
    }
    buffer_add_text(&lines, text);
    return buffer_text(&lines);
}

static void read_embedded(struct reader *reader, bool is_command, const char *name,
                          const char *text, int line)
{
    size_t length = strlen(text);

    if (!find_mask_name(text, text + length) || !reader_grow(reader, line, length) ||
        !reader_descend(reader, line))
        return;
    text = with_continued_lines(reader, text);

    enum format format = is_command ? FORMAT_SHELL : format_detect(reader->arena, NULL, text);
    struct scope outer = reader_enter(reader, name, line, formats[format].syntax);
    struct binding *state = reader->latest;

    /* A script inherits variables. A file of another format is for some other program. */
    if (format != FORMAT_SHELL) {
        reader->scope = (struct scope){
            .name = reader->scope.name, .line = line, .syntax = formats[format].syntax};
        reader_switch(reader, NULL);
    }
    reader->embedded++;
    formats[format].read(reader, text, line);
    reader->embedded--;
    reader->depth--;
    if (format == FORMAT_SHELL)
        reader_undo(reader, state);
    else
        reader_switch(reader, state);
    reader->scope = outer;
}

void embedded_command_read(struct reader *reader, const char *name, const char *text, int line)
{
    read_embedded(reader, true, name, text, line);
}

void embedded_file_read(struct reader *reader, const char *name, const char *text, int line)
{
    read_embedded(reader, false, name, text, line);
}

void command_line_add(struct buffer *command, const char *word)
{
    buffer_add_text(command, " '");
    for (; *word; word++)
        buffer_add(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_add_text(command, "'");
}

/* Text that was copied out of Markdown. The lines stay, so that the others keep their numbers. */
static void remove_fences(char *text)
{
    if (!text_after(text, "```"))
        return;
    for (; *text; text += next_line(text) - text)
        if (text_after(text, "```"))
            memset(text, ' ', strcspn(text, "\n"));
}

int envfile_parse(struct arena *arena, const char *path, const char *bytes, size_t size,
                  struct envfile *file)
{
    *file = (struct envfile){.format = formats[FORMAT_LIST].name};
    if (size > ENVFILE_SIZE_LIMIT)
        return -EFBIG;

    char *text = encoding_to_utf8(arena, bytes, &size);
    struct reader reader = {
        .arena = arena, .file = file, .whole_text = text, .end = &file->environments};

    if (!text)
        return -ENOMEM;

    /* NULs that only pad the last line do not make the file a list of records. */
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n' && size > length && !text[size - 1])
        size--;
    if (size > length) {
        file->is_snapshot = true;
        list_read_records(&reader, text, size);
    } else {
        bool has_returns = strstr(text, "\r\n");

        encoding_unify_lines(text);
        if (text_after(text, "\ufeff"))
            text += strlen("\ufeff");
        remove_fences(text);

        enum format format = format_detect(arena, path, text);
        file->format = formats[format].name;
        file->is_snapshot = format == FORMAT_LIST && format_is_snapshot(text);
        reader_enter(&reader, NULL, 1, file->is_snapshot ? SYNTAX_SHELL : formats[format].syntax);
        if (has_returns && format == FORMAT_SHELL)
            reader_note(&reader,
                        "The lines end in CR LF, as on Windows. They are read without the CR, but "
                        "a shell keeps it in a value. Convert the file with dos2unix.");
        formats[format].read(&reader, text, 1);
    }
    if (!file->environments)
        reader_emit(&reader);
    reader_release(&reader);
    return arena->failed ? -ENOMEM : file->refusal ? -EINVAL : 0;
}
