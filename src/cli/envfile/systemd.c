/* Units and drop-ins, by systemd.syntax(7) and systemd.exec(5). */
#include "cli/envfile/formats.h"

/* A line with those that continue it. */
struct directive {
    const char *key;
    const char *value; /* A newline stands for each line break. */
    int line;
    const char *section; /* NULL in a fragment that has none. */
    struct directive *next;
};

static bool is_comment(const char *at)
{
    return *at == '#' || *at == ';';
}

/* Returns the start of the next directive. */
static const char *read_value(const char *at, struct buffer *value)
{
    for (;;) {
        const char *end = line_end(at);
        bool continues = end > at && end[-1] == '\\';

        buffer_add(value, at, (size_t)(end - at) - continues);
        at = next_line(end);
        if (!continues)
            return at;
        for (buffer_add_text(value, "\n"); is_comment(skip_blanks(at)); at = next_line(at))
            buffer_add_text(value, "\n");
    }
}

static struct directive *read_directives(struct reader *reader, const char *at, int line)
{
    struct arena *arena = reader->arena;
    struct source source = {at, line};
    struct directive *first = NULL;
    const char *section = NULL;

    for (struct directive **end = &first; *(at = skip_blanks(at));) {
        size_t length = name_length(at);
        const char *equals = skip_blanks(at + length);
        struct buffer value = {.arena = arena};

        if (*at == '[')
            section = text_copy(arena, at, strcspn(at, " \t\n"));
        if (*at == '[' || *at == '\n' || is_comment(at) ||
            !(*end = arena_alloc(arena, sizeof(**end)))) {
            at = next_line(at);
            continue;
        }
        **end = (struct directive){text_copy(arena, at, *equals == '=' ? length : 0),
                                   .line = source_line(&source, at), .section = section};
        at = read_value(*equals == '=' ? skip_blanks(equals + 1) : at, &value);
        (*end)->value = buffer_text(&value);
        end = &(*end)->next;
    }
    return first;
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\n");
}

/* Removes quotes and escapes. A `$` is plain text here, and `%i` is filled in for each instance. */
static const char *read_word(struct reader *reader, const char **cursor)
{
    struct buffer word = {.arena = reader->arena};
    const char *at = *cursor;
    char quote = '\0';

    for (; *at && (quote || !strchr(" \t\n", *at)); at++) {
        if (*at == quote || (!quote && strchr("\"'", *at)))
            quote = (char)(quote ? '\0' : *at);
        else if (*at == '%' && (is_letter(at[1]) || at[1] == '%'))
            buffer_add_text(&word, *++at == '%' ? "%" : MARK_UNKNOWN);
        else if (*at == '\\' && at[1])
            buffer_add(&word, ++at, 1);
        else if (*at == '\n')
            buffer_add_text(&word, " " MARK_JOIN);
        else
            buffer_add(&word, at, 1);
    }
    *cursor = skip_space(at);
    return quote ? NULL : buffer_text(&word);
}

static bool is_for_the_service(const struct directive *directive)
{
    return !directive->section || text_equal(directive->section, "[Service]") ||
           text_equal(directive->section, "[Container]");
}

/* A setting of a mask that systemd drops, with a line in its log. */
static void add_ignored(struct reader *reader, const char *entry, int line, const char *why)
{
    struct binding *binding = reader_set_entry(reader, entry, line, SYNTAX_SYSTEMD);

    if (!binding)
        return;
    reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                 text_format(reader->arena, "systemd does not set %s, because %s",
                             text_escape(reader->arena, binding->symbol->name), why),
                 binding->assignment.value);
    binding->is_exported = false;
}

static void read_environment(struct reader *reader, const struct directive *directive)
{
    struct source source = {directive->value, directive->line};

    for (const char *at = skip_space(directive->value); *at && reader_ok(reader);) {
        const char *start = at;
        int line = source_line(&source, at);
        const char *word = read_word(reader, &at);

        if (!word) {
            reader_pass_over(reader, line, start, "its quote is never closed");
        } else if (name_length(word) == 0 || word[name_length(word)] != '=') {
            if (find_mask_name(word, word + strlen(word)))
                reader_remark(reader, REMARK_UNREAD, line, start, "it is not NAME=value");
        } else if (!is_for_the_service(directive)) {
            add_ignored(reader, word, line, "the line is not in the [Service] section");
        } else {
            struct binding *binding = reader_set_entry(reader, word, line, SYNTAX_SYSTEMD);
            const char *rest = at;

            while (continues_mask(at))
                read_word(reader, &at);

            size_t length = (size_t)(at - rest);
            while (length > 0 && is_blank(rest[length - 1]))
                length--;
            if (length > 0)
                reader_fault_split(reader, binding, "blank",
                                   text_copy(reader->arena, rest, length));
        }
    }
}

static void read_names(struct reader *reader, const struct directive *directive, bool unsets)
{
    for (const char *at = skip_space(directive->value), *name;
         *at && (name = read_word(reader, &at));) {
        const struct symbol *symbol = reader_symbol(reader, name, name_length(name));
        const char *current = symbol && symbol->current ? symbol->current->text : NULL;
        const char *only = strchr(name, '=');

        if (symbol && unsets && (!only || text_equal(only + 1, current)))
            reader_set(reader, symbol->name, NULL, directive->line, SYNTAX_SYSTEMD);
        else if (symbol && !unsets && !current)
            reader_set_entry(reader, symbol->name, directive->line, SYNTAX_SYSTEMD);
    }
}

/* systemd fills in ${NAME} before any shell sees the line. */
static const char *substitute(struct reader *reader, const char *at, int line)
{
    struct buffer word = {.arena = reader->arena};
    const struct expansion expansion = {reader, &word, .line = line};

    while (*at) {
        if (text_after(at, "${")) {
            at = expand_variable(&expansion, at);
            continue;
        }
        buffer_add(&word, at, 1);
        at += text_after(at, "$$") ? 2 : 1;
    }
    return buffer_text(&word);
}

static void read_command(struct reader *reader, const struct directive *directive)
{
    struct buffer command = {.arena = reader->arena};
    struct source source = {directive->value, directive->line};
    const char *at = skip_space(directive->value);
    int line = directive->line;

    if (!find_mask_name(at, at + strlen(at)))
        return;
    for (at += strspn(at, "@-:+!"); *at && reader_ok(reader);) {
        for (; line < source_line(&source, at); line++)
            buffer_add_text(&command, " \\\n");

        const char *start = at;
        const char *word = read_word(reader, &at);
        for (const char *mark = word; mark && (mark = strstr(mark, MARK_JOIN)); mark++)
            line++;
        if (!word)
            reader_pass_over(reader, line, start, "its quote is never closed");
        else if (command.length == 0 && find_mask_name(word, word + 1) && strchr(word, '='))
            add_ignored(reader, word, line, "it takes the first word of a command for the program");
        else
            command_line_add(&command, substitute(reader, word, line));
    }
    embedded_command_read(reader, directive->key, buffer_text(&command), directive->line);
}

void systemd_read(struct reader *reader, const char *text, int line)
{
    const struct directive *first = read_directives(reader, text, line);
    const struct directive *one;

    for (one = first; one && reader_ok(reader); one = one->next) {
        if (text_equal(one->key, "Environment") && !*one->value && is_for_the_service(one))
            reader_undo(reader, NULL);
        else if (text_equal(one->key, "Environment"))
            read_environment(reader, one);
        else if (text_equal(one->key, "EnvironmentFile") && *one->value)
            reader_note_other_file(reader, one->line, "a file that overrules Environment=");
        else if (name_is_decisive(one->key))
            add_ignored(reader, text_join(reader->arena, one->key, "=", one->value), one->line,
                        "the line does not begin with Environment=");
        else if (!text_after(one->key, "Exec") && !strstr(one->key, "Environment") &&
                 !text_equal(one->key, "Description"))
            reader_pass_over(reader, one->line, one->value, "systemd sets no variable there");
    }
    /* Wherever they stand, these two come after the others. */
    for (one = first; one && reader_ok(reader); one = one->next)
        if (text_equal(one->key, "PassEnvironment") || text_equal(one->key, "UnsetEnvironment"))
            read_names(reader, one, *one->key == 'U');
    for (one = first; one && reader_ok(reader); one = one->next)
        if (text_after(one->key, "Exec"))
            read_command(reader, one);
    reader_emit_unused(reader, NULL);
}
