/* Lines and words: the quotes, escapes and `$` of shells, Dockerfiles, systemd units and YAML. */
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

const char *source_take_document(struct source *source, const char *delimiter, bool skips_tabs)
{
    struct buffer text = {.reader = source->reader};

    while (*(source->at += skips_tabs ? strspn(source->at, "\t") : 0)) {
        const char *start = source->at;
        const char *rest = text_after(start, delimiter);

        source->at = next_line(start);
        if (rest && strchr("\n", *rest))
            break;
        buffer_add(&text, start, (size_t)(source->at - start));
    }
    return buffer_text(&text);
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

static const struct expansion {
    const char *opener;
    char escape; /* This byte before one of `escaped` makes that literal, as in `$$`. */
    const char *escaped;
} expansions[] = {
    [DIALECT_SYSTEMD] = {"${", '$', "$"},    [DIALECT_DOCKERFILE] = {"$", '\0', ""},
    [DIALECT_SHELL] = {"$", '\\', "$`\\"},   [DIALECT_COMPOSE] = {"$", '$', "$"},
    [DIALECT_KUBERNETES] = {"$(", '$', "$"},
};

/* The marks for an unknown expansion. MARK_RANK is added if @p text names a rank, as LOCAL_RANK. */
static const char *unknown_value(struct reader *reader, const char *text)
{
    static const char *const ranks[] = {"LOCALID",   "PROCID",   "LOCAL_RANK",
                                        "LOCALRANK", "PMI_RANK", "WORLD_RANK"};

    FOR_EACH (rank, ranks)
        if (strstr(text, *rank) && !reader->now.launcher)
            return MARK_UNKNOWN MARK_RANK;
    return MARK_UNKNOWN;
}

/* Expands the rest of `${NAME:-default}` or the like, after NAME. @p value is NULL if unset. */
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
                      reader_get(reader, name).export);
    return value;
}

/* The value of `$NAME` or `${...}`, or NULL if the variable is unset. */
static const char *expand_variable(struct source *source)
{
    struct reader *reader = source->reader;
    bool has_braces = source->at[1] == '{';
    const char *start = source->at + 1 + has_braces;
    size_t length = *start && strchr("0123456789@*#?!$-", *start) ? 1 : name_length(start);
    const char *name = text_copy(reader->arena, start, length);
    /* Compose takes the values from its own environment and from .env, never from the service's. */
    struct assignment *found =
        source->dialect == DIALECT_COMPOSE ? NULL : reader_get(reader, name).assignment;
    const char *value = found ? found->text : unknown_value(reader, name);

    source->at = start + length;
    if (found && reader->now.is_captured)
        found->may_go_unused = true;
    else if (found && !source->only_prints)
        found->is_used = true;
    return has_braces ? expand_operator(source, name, value) : length > 0 ? value : "$";
}

/* In Kubernetes, $(NAME) stands for a variable that is listed earlier. Any other stays as it is. */
static const char *expand_reference(struct source *source)
{
    const char *name = name_at(source->reader, source->at + strlen("$("));
    const char *end = source->at + strlen("$(") + strlen(name);
    struct binding found = reader_get(source->reader, name);
    bool is_listed = *end == ')' && found.export != EXPORT_NO;

    source->at = (is_listed ? end : source->at) + 1;
    return !is_listed ? "$" : found.assignment ? found.assignment->text : MARK_UNKNOWN;
}

/* Expands the `$...` or backquotes at `source->at`, and moves past them. */
static const char *source_expand(struct source *source)
{
    struct reader *reader = source->reader;
    const char *start = source->at;
    const char *value;

    if (source->substitute && (*start == '`' || start[1] == '(')) {
        source->substitute(source);
        reader_spend(reader, (size_t)(source->at - start));
        return unknown_value(reader, copy_between(reader, start, source->at));
    }
    value =
        source->dialect == DIALECT_KUBERNETES ? expand_reference(source) : expand_variable(source);
    reader_spend(reader, value ? strlen(value) : 0);
    return value ? value : "";
}

const char *text_expand(struct reader *reader, const char *text, int line, enum dialect dialect)
{
    struct source source = source_make(reader, text, line, dialect);
    struct buffer result = {.reader = reader};

    if (dialect == DIALECT_OTHER)
        return text_join(reader->arena, copy_until(reader, text, "$"),
                         strchr(text, '$') ? MARK_UNKNOWN : "", "");

    const struct expansion *rules = &expansions[dialect];
    for (const char *at; *(at = source.at);) {
        bool is_escape = *at == rules->escape && at[1] && strchr(rules->escaped, at[1]);

        if (!is_escape && text_after(at, rules->opener)) {
            buffer_add_text(&result, source_expand(&source));
        } else {
            buffer_add(&result, at + is_escape, 1);
            source.at += 1 + is_escape;
        }
    }
    return buffer_text(&result);
}

/* Outside quotes, a shell splits the value of a `$` into words. */
static void add_fields(struct reader *reader, struct buffer *word, const char *value)
{
    if (reader_find(reader, reader->now.state, "IFS"))
        buffer_add_text(word, MARK_UNKNOWN);
    for (; *value; value++)
        if (is_blank(*value))
            buffer_add_text(word, MARK_SPLIT);
        else
            buffer_add(word, value, 1);
}

struct word *word_read(struct source *source, const char *stops)
{
    struct reader *reader = source->reader;
    struct buffer text = {.reader = reader};
    int line = source_line(source);
    const char *start = source->at;
    bool is_shell = source->dialect == DIALECT_SHELL;
    bool is_unit = source->dialect == DIALECT_SYSTEMD;
    bool splits = is_shell && *stops != '}' && !source->keeps_words_whole;
    bool has_c_escapes = is_unit;
    char quote = '\0';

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
            if (splits && !quote)
                add_fields(reader, &text, source_expand(source));
            else
                buffer_add_text(&text, source_expand(source));
        } else if (is_unit && *at == '%' && (is_letter(at[1]) || at[1] == '%')) {
            buffer_add_text(&text, at[1] == '%' ? "%" : MARK_UNKNOWN);
            source->at += 2;
        } else {
            buffer_add(&text, source->at++, 1);
        }
    }
    if (quote)
        source->error = "its quote is never closed";
    return word_make(reader, buffer_text(&text), copy_between(reader, start, source->at), line);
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

struct word *word_make(struct reader *reader, const char *text, const char *typed, int line)
{
    struct word *word = reader_alloc(reader, sizeof(*word));

    *word = (struct word){text, typed, line, NULL};
    return word;
}

const char *words_join(struct reader *reader, const struct word *word, const struct word *end)
{
    struct buffer text = {.reader = reader};

    for (; word != end; word = word->next)
        buffer_add_text(&text, text_join(reader->arena, " ", word->text, ""));
    return buffer_text(&text);
}

struct word **words_end(struct word **words)
{
    while (*words)
        words = &(*words)->next;
    return words;
}

const char *word_program(struct reader *reader, const struct word *word)
{
    const char *name = strstr(word->text, MARK_UNKNOWN) ? word->typed : basename(word->text);

    return text_escape(reader->arena, text_unmarked(reader, name));
}
