/*
 * Reads lists of NAME=value. The output of `env` is taken literally. Other lists are read as .env
 * files, with a note where Docker's --env-file would read them differently.
 */
#include "cli/envfile/reader.h"

/* Whether @p text is the output of `env`. A shell exports SHLVL and _, but nobody types them. */
static bool is_snapshot(const char *text)
{
    for (const char *at = *text == '#' ? "" : text; *at; at = next_line(at))
        if (text_after(at, "SHLVL=") || text_after(at, "_=/"))
            return true;
    return false;
}

static bool ends_line(const char *at)
{
    return strchr("\n#", at[strspn(at, " \t")]);
}

/* The closing quote of a value that is all in quotes, or NULL. It may be on a later line. */
static const char *closing_quote(const char *value)
{
    const char *at = value;

    if (*value != '"' && *value != '\'')
        return NULL;
    while ((at = strchr(at + 1, *value)) && at[-1] == '\\' && !ends_line(at + 1))
        continue;
    return at && ends_line(at + 1) ? at : NULL;
}

/* Assigns to @p name the value that begins at @p at, and returns the end of that value. */
static const char *read_value(struct reader *reader, const char *name, const char *at, int line)
{
    const char *start = at + strspn(at, " \t");
    const char *close = closing_quote(start);
    const char *end = close ? close : start;
    const char *change = close ? "without its quotes" : NULL;
    bool is_ours = text_after(name, "VISSHIM_");

    while (!close && !strchr("\n", *end) && !(*end == '#' && is_blank(end[-1])))
        end++;
    if (*end == '#')
        change = "without its comment";
    while (!close && end > start && is_blank(end[-1]))
        end--;

    const char *text = copy_between(reader, close ? start + 1 : start, end);
    if (*start != '\'' && strchr(text, '$') && !is_ours) {
        text =
            strstr(text, "$(") ? MARK_UNKNOWN : text_expand(reader, text, line, DIALECT_DOCKERFILE);
        change = "with its $ filled in";
    }

    struct assignment *made = reader_assign(reader, name, text, line, SYNTAX_DOTENV, EXPORT_YES);
    if (change && name_matters(name) && !is_ours)
        made->note =
            text_format(reader->arena,
                        "Line %d is read %s, as a shell would. Docker's --env-file keeps the "
                        "text as it is typed, and the runtime may then see other devices, or none.",
                        line, change);
    /* A mask may hide in the value, as in supervisord's environment=NAME="0",OTHER="1". */
    if (!close)
        fault_check_swallowed(reader, made);
    return end;
}

static void skip_line(struct reader *reader, const char *text, int line)
{
    if (!reader->is_format_certain && !reader->file->is_snapshot && !text_after(text, "srun: "))
        reader_unread(reader, line,
                      "it is not NAME=value. If the file is a script, add --format sh");
    else if (find_mask_name(text))
        reader_unread(reader, line, "it is not NAME=value");
    else
        remarks_add(&reader->file->skipped, (struct remark){line, "it is not NAME=value"});
}

/* Reads the entry at @p at, which may span lines. Returns a pointer into its last line. */
static const char *read_line(struct reader *reader, const char *at, int line)
{
    const char *text = copy_until(reader, at, "\n");
    const char *name = copy_until(reader, at, "= \t\n");
    const char *equals = at + strlen(name) + strspn(at + strlen(name), " \t");
    bool is_exact = reader->file->is_snapshot;
    bool is_entry = name_length(at) > 0 && *equals == '=';

    /* `env` prints an exported bash function over many lines, and its body sets nothing. */
    if (text_after(at, "BASH_FUNC_")) {
        if (strstr(at, "\n}"))
            return strstr(at, "\n}") + 1;
        reader_unread(reader, line, "its function never ends");
        return strchr(at, '\0');
    }
    if ((is_one_of(name, "export declare unset") && *equals != '=') ||
        (!is_exact && strstr(text, "; export ")))
        return shell_run_line(reader, at, line);
    if (is_entry && !is_exact)
        return read_value(reader, name, equals + 1, line);
    if (is_entry)
        reader_set_entry(reader, text, line, SYNTAX_DOTENV);
    else if (ends_line(equals) && name_matters(name))
        reader_set_entry(reader, name, line, SYNTAX_DOTENV);
    else if (!ends_line(at))
        skip_line(reader, text, line);
    return at;
}

void list_read(struct reader *reader, const char *text)
{
    struct source source = source_make(reader, text, 1, DIALECT_QUOTES);

    reader->file->is_snapshot = is_snapshot(text);
    while (*(source.at += strspn(source.at, " \t"))) {
        reader->statement_line = source_line(&source);
        source.at = next_line(read_line(reader, source.at, source.line));
    }
    /* A line that was not understood may be a command, which runs before any later mask is set. */
    if (reader->file->unread.count > 0 && !reader->is_format_certain)
        reader_doubt(reader, reader->file->unread.first->line, reader->file->unread.first->reason);
    if (!reader->file->commands)
        verdict_add(reader, NULL, 1);
}

void list_read_records(struct reader *reader, const char *text, size_t size)
{
    int record = 1;

    reader->file->is_snapshot = true;
    for (const char *at = text; at < text + size; at += strlen(at) + 1, record++) {
        if (*at != '=' && at[strcspn(at, "=\n")] == '=')
            reader_set_entry(reader, at, record, SYNTAX_SHELL);
        else if (*at && !text_equal(at, "\n"))
            reader_refuse(reader, 0,
                          "it has NUL bytes, but is not the output of env -0. If it is text in "
                          "UTF-16, save it as UTF-8");
    }
    verdict_add(reader, NULL, 1);
}
