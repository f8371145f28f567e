/*
 * Each line is read by its own look. After `export` and its kin the shell's rules hold. A bare
 * NAME=value takes the rest of the line, as in `env` output, less the quotes and the comment that
 * a dotenv file may put there.
 */
#include "cli/doctor/envfile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/doctor/encoding.h"
#include "cli/shellword.h"
#include "registry/registry.h"
#include "util/text.h"

enum {
    REMARK_TEXT_LIMIT = 48,
};

struct assignment {
    char *entry; /* NAME=value, or NAME alone to unset it. */
    size_t order;
    struct assignment *earlier;
};

struct parser {
    struct arena *arena;
    struct envfile *file;
    const char *at;
    struct assignment *latest;
    size_t count;
    bool unquoted_mask;
};

static const char not_an_assignment[] = "it is not NAME=value";

static bool is_decisive(const char *text, size_t length)
{
    return memmem(text, length, "VISIBLE_DEVICES", strlen("VISIBLE_DEVICES")) ||
           memmem(text, length, "VISSHIM_", strlen("VISSHIM_"));
}

/* Text from a web page or a chat holds no-break and zero-width spaces, and joined files marks. */
static size_t blank_length(const char *at)
{
    static const char *const blanks[] = {" ",      "\t",     "\f",     "\x1a",
                                         "\u00a0", "\u200b", "\u3000", "\ufeff"};

    FOR_EACH (blank, blanks)
        if (*at == **blank && text_after(at, *blank))
            return strlen(*blank);
    return 0;
}

static const char *skip_blanks(const char *at)
{
    for (size_t length; (length = blank_length(at));)
        at += length;
    return at;
}

static const char *line_end(const char *at)
{
    return strchrnul(at, '\n');
}

static bool ends_line(const char *at)
{
    return !*at || *at == '\n' || *at == '#';
}

/* Kubernetes and Java put dots and dashes in names. */
static size_t name_length(const char *at)
{
    size_t length = 0;

    while ((at[length] >= 'A' && at[length] <= 'Z') || (at[length] >= 'a' && at[length] <= 'z') ||
           (at[length] >= '0' && at[length] <= '9') || at[length] == '_' ||
           (length > 0 && (at[length] == '.' || at[length] == '-')))
        length++;
    return length;
}

static void add_entry(struct parser *parser, const char *entry)
{
    struct assignment *assignment = arena_alloc(parser->arena, sizeof(*assignment));

    if (!assignment)
        return;
    *assignment = (struct assignment){(char *)entry, parser->count++, parser->latest};
    parser->latest = assignment;
}

/* Returns where the value, of @p value_length bytes, is to be written; NULL without memory. */
static char *assign(struct parser *parser, const char *name, size_t value_length)
{
    size_t length = name_length(name);
    char *entry = arena_alloc(parser->arena, length + 1 + value_length + 1);

    if (!entry)
        return NULL;
    add_entry(parser, entry);
    return stpcpy(mempcpy(entry, name, length), "=");
}

/* What follows the keyword at @p at and its options; NULL if it is none of ours. */
static const char *after_keyword(const char *at, bool *unsets)
{
    static const char *const keywords[] = {"export", "declare", "typeset", "unset", "ENV"};

    FOR_EACH (keyword, keywords) {
        const char *rest = text_after(at, *keyword);

        if (!rest || !blank_length(rest) || *skip_blanks(rest) == '=')
            continue;
        *unsets = text_equal(*keyword, "unset");
        for (rest = skip_blanks(rest); *rest == '-'; rest = skip_blanks(rest)) {
            *unsets |= rest[1] == 'n';
            rest += strcspn(rest, " \t\n");
        }
        return rest;
    }
    return NULL;
}

/* Each read_ function moves on, and returns NULL or why it could not understand the text. */

static const char *read_shell_operand(struct parser *parser, bool unsets)
{
    const char *name = parser->at;
    size_t length = name_length(name);

    if (length == 0 || (*name >= '0' && *name <= '9'))
        return not_an_assignment;
    parser->at += length;
    if (*parser->at != '=') {
        if (unsets)
            add_entry(parser, text_copy(parser->arena, name, length));
        return NULL;
    }

    const char *text = parser->at + 1;
    struct shell_word word = shell_word_read(text, NULL);

    parser->at = word.end;
    if (word.unclosed)
        return "its quote is never closed";
    if (word.expands && is_decisive(name, length))
        return "only a shell can work out its value";
    shell_word_read(text, assign(parser, name, word.length));
    return NULL;
}

static const char *read_shell_line(struct parser *parser)
{
    bool unsets = false;
    bool starts_command = true;
    bool has_keyword = false;

    while (!ends_line(parser->at = skip_blanks(parser->at))) {
        const char *at = parser->at;
        const char *rest = starts_command ? after_keyword(at, &unsets) : NULL;

        starts_command = *at == ';' || text_after(at, "&&");
        if (starts_command) {
            parser->at += *at == ';' ? 1 : 2;
            has_keyword = unsets = false;
        } else if (rest) {
            parser->at = rest;
            has_keyword = true;
        } else if (text_after(at, "\\\n")) {
            parser->at += 2;
        } else if (!has_keyword && at[name_length(at)] != '=') {
            return not_an_assignment;
        } else {
            const char *reason = read_shell_operand(parser, unsets);
            if (reason)
                return reason;
        }
    }
    return NULL;
}

/* The closing quote of a value that is all in quotes, or NULL. */
static const char *closing_quote(const char *value)
{
    if (*value != '"' && *value != '\'')
        return NULL;

    const char *close = memchr(value + 1, *value, (size_t)(line_end(value) - value - 1));
    return close && ends_line(skip_blanks(close + 1)) ? close : NULL;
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

static const char *read_bare_line(struct parser *parser)
{
    const char *name = parser->at;
    size_t length = name_length(name);
    const char *equals = skip_blanks(name + length);

    if (length > 0 && ends_line(equals))
        return "it gives no value";
    if (length == 0 || *equals != '=')
        return not_an_assignment;

    const char *value = skip_blanks(equals + 1);
    const char *close = closing_quote(value);
    const char *end = close ? close : plain_end(equals + 1);

    value = close ? value + 1 : end < value ? end : value;
    parser->unquoted_mask = close && is_decisive(name, length) && !text_after(name, "VISSHIM_");

    char *copy = assign(parser, name, (size_t)(end - value));
    if (copy)
        memcpy(copy, value, (size_t)(end - value));
    return NULL;
}

/* `env` prints an exported bash function over many lines, and its body sets nothing. */
static const char *read_function(struct parser *parser)
{
    while (*(parser->at = line_end(parser->at))) {
        parser->at++;
        if (*parser->at == '}')
            return NULL;
    }
    return "its function never ends";
}

static const char *read_line(struct parser *parser)
{
    const char *at = parser->at = skip_blanks(parser->at);
    size_t length = (size_t)(line_end(at) - at);
    bool unsets;

    if (ends_line(at))
        return NULL;
    if (text_after(at, "BASH_FUNC_"))
        return read_function(parser);
    if (after_keyword(at, &unsets) || memmem(at, length, "; export ", strlen("; export ")))
        return read_shell_line(parser);
    return read_bare_line(parser);
}

static void add_remark(struct parser *parser, struct remark remark)
{
    struct envfile *file = parser->file;
    size_t length = (size_t)(line_end(remark.text) - remark.text);

    if (file->totals[remark.kind]++ >= ENVFILE_REMARK_LIMIT)
        return;
    remark.text = text_format(parser->arena, "%.*s%s",
                              length > REMARK_TEXT_LIMIT ? REMARK_TEXT_LIMIT : (int)length,
                              remark.text, length > REMARK_TEXT_LIMIT ? "..." : "");
    file->remarks[file->remark_count++] = remark;
}

static void read_lines(struct parser *parser)
{
    for (int line = 1; *parser->at;) {
        const char *start = parser->at;

        parser->unquoted_mask = false;
        const char *reason = read_line(parser);
        const char *end = line_end(parser->at);

        if (reason) {
            bool fatal = is_decisive(start, (size_t)(end - start));
            add_remark(parser,
                       (struct remark){fatal ? REMARK_FATAL : REMARK_SKIPPED, line, start, reason});
        } else if (parser->unquoted_mask) {
            add_remark(parser, (struct remark){REMARK_UNQUOTED, line, start, NULL});
        }
        for (parser->at = *end ? end + 1 : end; start < parser->at; start++)
            line += *start == '\n';
    }
}

/* In `env -0` and /proc/PID/environ every byte is meant. */
static void read_records(struct parser *parser, const char *end)
{
    for (int record = 1; parser->at < end; parser->at += strlen(parser->at) + 1, record++) {
        const char *at = parser->at;
        const char *equals = strchr(at, '=');

        if (equals && equals > at && !memchr(at, '\n', (size_t)(equals - at)))
            add_entry(parser, at);
        else if (*at && !text_equal(at, "\n"))
            add_remark(parser, (struct remark){REMARK_FATAL, record, at, not_an_assignment});
    }
}

static int compare_names(const char *one, const char *other)
{
    size_t one_length = strcspn(one, "=");
    size_t other_length = strcspn(other, "=");
    int order = memcmp(one, other, one_length < other_length ? one_length : other_length);

    return order ? order : (one_length > other_length) - (one_length < other_length);
}

static int compare_latest_first(const void *one, const void *other)
{
    const struct assignment *first = one;
    const struct assignment *second = other;
    int order = compare_names(first->entry, second->entry);

    return order ? order : (first->order < second->order) - (first->order > second->order);
}

static char **final_environment(const struct parser *parser)
{
    struct assignment *all = arena_alloc(parser->arena, (parser->count + 1) * sizeof(*all));
    char **environment = arena_alloc(parser->arena, (parser->count + 1) * sizeof(*environment));
    size_t kept = 0;

    if (!all || !environment)
        return NULL;
    for (const struct assignment *one = parser->latest; one; one = one->earlier)
        all[one->order] = *one;
    qsort(all, parser->count, sizeof(*all), compare_latest_first);
    for (size_t i = 0; i < parser->count; i++)
        if ((i == 0 || compare_names(all[i - 1].entry, all[i].entry)) && strchr(all[i].entry, '='))
            environment[kept++] = all[i].entry;
    return environment;
}

int envfile_parse(struct arena *arena, const char *bytes, size_t size, struct envfile *file)
{
    *file = (struct envfile){0};
    if (size > ENVFILE_SIZE_LIMIT)
        return -EFBIG;

    char *text = encoding_to_utf8(arena, bytes, &size);
    struct parser parser = {.arena = arena, .file = file, .at = text};

    if (!text)
        return -ENOMEM;

    /* NULs that only pad the last line do not make the file a list of records. */
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n' && size > length && !text[size - 1])
        size--;
    if (size > length) {
        read_records(&parser, text + size);
    } else {
        encoding_unify_lines(text);
        read_lines(&parser);
    }
    file->environment = final_environment(&parser);
    return arena_status(arena);
}
