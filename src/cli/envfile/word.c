/* Words: the quotes, escapes and variables of shells, Dockerfiles and systemd units. */
#include <stdlib.h>

#include "cli/envfile/reader.h"

struct source source_make(struct reader *reader, const char *text, int line, enum dialect dialect)
{
    return (struct source){
        .reader = reader, .at = text, .line = line, .dialect = dialect, .counted = text};
}

int source_line(struct source *source)
{
    while (source->counted < source->at)
        source->line += *source->counted++ == '\n';
    return source->line;
}

char source_skip_blanks(struct source *source)
{
    while (*(source->at += strspn(source->at, " \t")) == '\\' && source->at[1] == '\n')
        source->at += 2;
    return *source->at;
}

const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return *at ? at + 1 : at;
}

const char *source_take_line(struct source *source, char escape, const char *comments)
{
    struct buffer text = {.reader = source->reader};

    for (bool continues = true; continues && *source->at;) {
        const char *start = source->at;
        const char *end = strchrnul(start, '\n');

        source->at = next_line(end);
        while (source->dialect == DIALECT_DOCKERFILE && end > start && is_blank(end[-1]))
            end--;
        if (text.length > 0 && strchr(comments, start[strspn(start, " \t")])) {
            buffer_add_text(&text, "\\\n");
            continue;
        }
        continues = end > start && end[-1] == escape;
        buffer_add(&text, start, (size_t)(end - start) - continues);
        if (continues)
            buffer_add_text(&text, source->dialect == DIALECT_SYSTEMD ? " \\\n" : "\\\n");
    }
    return buffer_text(&text);
}

/* The value of @p text, which the file does not tell: `SLURM_LOCALID` or `$((LOCAL_RANK % 4))`. */
static const char *unknown_value(struct reader *reader, const char *text)
{
    static const char *const ranks[] = {"LOCALID",   "PROCID",   "LOCAL_RANK",
                                        "LOCALRANK", "PMI_RANK", "WORLD_RANK"};

    FOR_EACH (rank, ranks)
        if (strstr(text, *rank) && !reader->now.launcher)
            return MARK_UNKNOWN MARK_RANK;
    return MARK_UNKNOWN;
}

/* `${NAME:-default}` and the like, from the sign on. @p value is NULL if the variable is unset. */
static const char *expand_operator(struct source *source, const char *name, const char *value)
{
    struct reader *reader = source->reader;
    bool has_colon = *source->at == ':';
    char sign = source->at[has_colon];
    bool has_default = *name && (sign == '-' || sign == '=');

    source->at += has_colon + has_default;
    reader_descend(reader, source_line(source));
    const char *operand = word_read(source, "}")->text;
    reader->depth--;
    source->at += *source->at == '}';

    if (!has_default)
        return sign == '?' || (sign == '}' && !has_colon) ? value : unknown_value(reader, operand);
    if (value && strstr(value, MARK_UNKNOWN))
        value = *operand && !strstr(value, MARK_RANK)
                    ? text_join(reader->arena, MARK_DEFAULT, operand, "")
                    : value;
    else if (!value || (has_colon && !*value))
        value = operand;
    else
        return value;
    if (sign == '=' && source->dialect == DIALECT_SHELL)
        reader_assign(reader, name, value, source->line, SYNTAX_SHELL,
                      reader_get(reader, reader->now.state, name).export);
    return value;
}

void source_expand(struct source *source, struct buffer *result)
{
    struct reader *reader = source->reader;
    bool has_braces = source->at[1] == '{';
    const char *start = source->at + 1 + has_braces;
    size_t length = *start && strchr("0123456789@*#?!$-", *start) ? 1 : name_length(start);
    const char *name = text_copy(reader->arena, start, length);
    struct assignment *found = source->dialect >= DIALECT_DOCKERFILE
                                   ? reader_get(reader, reader->now.state, name).assignment
                                   : NULL;
    const char *value = found ? found->text : unknown_value(reader, name);

    source->at = start + length;
    if (found && !source->only_prints)
        found->is_used = true;
    if (has_braces)
        value = expand_operator(source, name, value);
    else if (length == 0)
        value = "$";
    reader_spend(reader, source->line, value ? strlen(value) : 0);
    buffer_add_text(result, value ? value : "");
}

/* The escapes of C, which `export -p` writes within $'...', and which systemd reads anywhere. */
static void read_c_escape(struct source *source, struct buffer *word)
{
    static const char letters[] = "abEefnrtvs\\\"'";
    static const char bytes[] = "\a\b\033\033\f\n\r\t\v \\\"'";
    const char *at = source->at + 1;
    const char *letter = strchr(letters, *at);
    bool is_hex = *at == 'x' || *at == 'u';
    char digits[5] = "";
    char *end;

    memcpy(digits, at + is_hex, strnlen(at + is_hex, *at == 'x' ? 2 : is_hex ? 4 : 3));
    long code = strchr(" +-", *digits) ? 0 : strtol(digits, &end, is_hex ? 16 : 8);
    char byte = (char)(letter ? bytes[letter - letters] : code < 256 ? code : '?');

    source->at = !letter && code ? at + is_hex + (end - digits) : at + 1;
    buffer_add(word, &byte, byte != 0);
    if (!byte && source->dialect == DIALECT_SYSTEMD)
        source->error = "it has a backslash that is no escape";
    else if (!byte)
        buffer_add_text(word, MARK_UNKNOWN);
}

/* A `$` or a backquote. Outside quotes, a shell splits the result into words. */
static void read_substitution(struct source *source, struct buffer *word, bool splits)
{
    struct reader *reader = source->reader;
    struct buffer value = {.reader = reader};
    const char *start = source->at;

    if (source->substitute && (*start == '`' || start[1] == '(')) {
        source->substitute(source);
        reader_spend(reader, source->line, (size_t)(source->at - start));
        start = text_copy(reader->arena, start, (size_t)(source->at - start));
        buffer_add_text(word, unknown_value(reader, start));
        return;
    }
    source_expand(source, &value);
    if (splits && reader_find(reader, reader->now.state, "IFS"))
        buffer_add_text(word, MARK_UNKNOWN);
    for (const char *at = buffer_text(&value); *at; at++)
        if (splits && is_blank(*at))
            buffer_add_text(word, MARK_SPLIT);
        else
            buffer_add(word, at, 1);
}

struct word *word_read(struct source *source, const char *stops)
{
    struct word *word = reader_alloc(source->reader, sizeof(*word));
    struct buffer text = {.reader = source->reader};
    const char *start = source->at;
    bool is_shell = source->dialect == DIALECT_SHELL;
    bool is_unit = source->dialect == DIALECT_SYSTEMD;
    bool splits = is_shell && *stops != '}' && !source->keeps_words_whole;
    bool has_c_escapes = is_unit;
    char quote = '\0';

    word->line = source_line(source);
    for (const char *at; *(at = source->at) && (quote || !strchr(stops, *at));) {
        bool is_literal = quote == '\'';

        if (*at == '\\' && at[1] == '\n' && !(is_literal && is_shell)) {
            source->at += 2;
        } else if (*at == '\\' && at[1] && has_c_escapes) {
            read_c_escape(source, &text);
        } else if (*at == '\\' && at[1] && (!quote || (!is_literal && strchr("$`\"\\", at[1])))) {
            buffer_add(&text, at + 1, 1);
            source->at += 2;
        } else if (*at == quote) {
            quote = '\0';
            has_c_escapes = is_unit;
            source->at++;
        } else if (!quote && (strchr("\"'", *at) || (is_shell && text_after(at, "$'")))) {
            has_c_escapes |= *at == '$';
            quote = at[*at == '$'];
            source->at += 1 + (*at == '$');
        } else if (!is_literal && ((*at == '$' && source->dialect >= DIALECT_DOCKERFILE) ||
                                   (*at == '`' && source->substitute))) {
            read_substitution(source, &text, splits && !quote);
        } else if (is_unit && *at == '%' && (is_letter(at[1]) || at[1] == '%')) {
            buffer_add_text(&text, at[1] == '%' ? "%" : MARK_UNKNOWN);
            source->at += 2;
        } else {
            buffer_add(&text, source->at++, 1);
        }
    }
    if (quote)
        source->error = "its quote is never closed";
    word->text = buffer_text(&text);
    word->typed = text_copy(source->reader->arena, start, (size_t)(source->at - start));
    return word;
}

struct word *words_read(struct source *source)
{
    struct word *first = NULL;

    for (struct word **end = &first; !source->error && source_skip_blanks(source);) {
        if (*source->at == '\n') {
            source->at++;
            continue;
        }
        *end = word_read(source, " \t\n");
        end = &(*end)->next;
    }
    return first;
}
