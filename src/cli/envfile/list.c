/*
 * Lists of variables: `env` output, dotenv files and Docker's env files. Each line is read by its
 * own look. After `export` and its kin the shell's rules hold. A bare NAME=value takes the rest of
 * the line, less what dotenv removes; where Docker would keep that, a note says so.
 */
#include "cli/envfile/formats.h"

struct list {
    struct reader *reader;
    const char *at;
    int line;
    bool is_snapshot;
};

static const char not_an_assignment[] = "it is not NAME=value";

static bool ends_line(const char *at)
{
    return !*at || *at == '\n' || *at == '#';
}

/* Kubernetes and Java put dots and dashes in names. */
static size_t key_length(const char *at)
{
    size_t length = 0;

    while (is_letter(at[length]) || is_digit(at[length]) || at[length] == '_' ||
           (length > 0 && (at[length] == '.' || at[length] == '-')))
        length++;
    return length;
}

/* The closing quote of a value that is all in quotes, or NULL. It may be on a later line. */
static const char *closing_quote(const struct list *list, const char *value)
{
    if (*value != '"' && *value != '\'')
        return NULL;

    const char *at = value + 1;
    while (*at && *at != *value && (*at != '\n' || !list->is_snapshot))
        at += at[0] == '\\' && at[1] == *value && !ends_line(skip_blanks(at + 2)) ? 2 : 1;
    return *at == *value && ends_line(skip_blanks(at + 1)) ? at : NULL;
}

/* The end of a value without quotes: before a comment, and before blanks. */
static const char *plain_end(const char *value)
{
    for (const char *at = value;; at++) {
        const char *next = skip_blanks(at);

        if (!*next || *next == '\n' || (*next == '#' && next > at))
            return at;
        at = next;
    }
}

static const char *substitute(const struct list *list, const char *text)
{
    struct buffer value = {.arena = list->reader->arena};
    const struct expansion expansion = {list->reader, &value, .line = list->line};

    while (*text)
        if (*text == '$')
            text = expand_variable(&expansion, text);
        else
            buffer_add(&value, text++, 1);
    return buffer_text(&value);
}

static void note_docker(const struct list *list, struct binding *binding, const char *difference)
{
    if (!binding || !binding->symbol->is_decisive || text_after(binding->symbol->name, "VISSHIM_"))
        return;

    const char *earlier = binding->assignment.note;
    binding->assignment.note = text_format(
        list->reader->arena,
        "%s%sLine %d is read %s, as a shell would. Docker's --env-file keeps the text as it is "
        "typed, and the runtime may then see other devices, or none.",
        earlier ? earlier : "", earlier ? " " : "", list->line, difference);
}

static void read_value(struct list *list, const char *name, const char *after_equals)
{
    struct reader *reader = list->reader;
    const char *start = skip_blanks(after_equals);
    const char *close = closing_quote(list, start);
    const char *end = close ? close : plain_end(after_equals);
    const char *value = close ? start + 1 : end < start ? end : start;
    const char *text = text_copy(reader->arena, value, (size_t)(end - value));
    bool expands = !list->is_snapshot && *start != '\'' && strchr(text, '$') &&
                   !text_after(name, "VISSHIM_REPAIRED_");

    if (expands)
        text = strstr(text, "$(") ? MARK_UNKNOWN : substitute(list, text);

    struct binding *binding = reader_set(reader, name, text, list->line, reader->scope.syntax);
    if (close)
        note_docker(list, binding, "without its quotes");
    else if (*skip_blanks(end) == '#')
        note_docker(list, binding, "without its comment");
    else if (expands)
        note_docker(list, binding, "with its $ filled in");
    /* supervisord's environment=NAME="0",OTHER="1". */
    if (text_equal(name, "environment"))
        reader_pass_over(reader, list->line, text, "it is within the value of another variable");
    list->at = end;
}

/* Each of these moves on, and returns NULL or why it could not understand the text. */

static const char *read_bare_line(struct list *list)
{
    size_t length = key_length(list->at);
    const char *name = text_copy(list->reader->arena, list->at, length);
    const char *equals = skip_blanks(list->at + length);

    if (length > 0 && ends_line(equals)) {
        if (!name_is_decisive(name))
            return "it gives no value";
        reader_set_entry(list->reader, name, list->line, SYNTAX_DOTENV);
        return NULL;
    }
    if (length == 0 || *equals != '=')
        return not_an_assignment;
    read_value(list, name, equals + 1);
    return NULL;
}

/* `env` prints an exported bash function over many lines, and its body sets nothing. */
static const char *read_function(struct list *list)
{
    while (*(list->at = next_line(list->at)))
        if (*list->at == '}')
            return NULL;
    return "its function never ends";
}

/* For a task prolog, `visshim env` writes its records without quotes, as Slurm reads them. */
static bool is_prolog_record(const char *at)
{
    return (text_after(at, "VISSHIM_ALLOCATION=") || text_after(at, "VISSHIM_REPAIRED_")) &&
           at[name_length(at)] == '=' && !strchr("\"'$", at[name_length(at) + 1]);
}

static const char *read_line(struct list *list)
{
    const char *at = list->at = skip_blanks(list->at);
    size_t length = strcspn(at, " \t\n");
    const char *operand = skip_blanks(at + length);

    if (ends_line(at))
        return NULL;
    if (text_after(at, "BASH_FUNC_"))
        return read_function(list);
    if (after_word(at, "export") && is_prolog_record(operand)) {
        list->at = operand;
        return read_bare_line(list);
    }
    if ((is_one_of(at, length, "export declare typeset unset ENV") && *operand != '=') ||
        (!list->is_snapshot &&
         memmem(at, (size_t)(line_end(at) - at), "; export ", strlen("; export ")))) {
        list->at = shell_read_line(list->reader, at, list->line);
        return NULL;
    }
    return read_bare_line(list);
}

void list_read(struct reader *reader, const char *text, int line)
{
    struct list list = {reader, text, .is_snapshot = reader->file->is_snapshot};
    struct source source = {text, line};

    while (*list.at && reader_ok(reader)) {
        const char *start = list.at;

        list.line = source_line(&source, start);
        const char *reason = read_line(&list);
        const char *end = line_end(list.at);

        /* A text within a file may be prose or a program, and is no list until it sets a mask. */
        if (reason && (reader->embedded ? find_mask_setting : find_mask_name)(start, end))
            reader_remark(reader, REMARK_UNREAD, list.line, skip_blanks(start), reason);
        else if (reason && !reader->embedded)
            reader_remark(reader, REMARK_SKIPPED, list.line, start, reason);
        list.at = next_line(end);
    }
    reader_emit_unused(reader, NULL);
}

/* Every byte is meant. */
void list_read_records(struct reader *reader, const char *text, size_t size)
{
    int record = 1;

    for (const char *at = text; at < text + size; at += strlen(at) + 1, record++) {
        const char *equals = strchr(at, '=');

        if (equals && equals > at && !memchr(at, '\n', (size_t)(equals - at)))
            reader_set_entry(reader, at, record, SYNTAX_SHELL);
        else if (*at && !text_equal(at, "\n"))
            reader_remark(
                reader, REMARK_UNREAD, record, at,
                "it is not NAME=value, in a file that has NUL bytes as env -0 writes them");
    }
}
