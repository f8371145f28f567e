/* Quoting and substitution in a shell's words and here-documents. */
#include "cli/envfile/shell.h"

void shell_skip_blanks(struct shell *shell)
{
    while (text_after(shell->at = skip_blanks(shell->at), "\\\n"))
        shell->at += 2;
}

void shell_skip_parentheses(struct shell *shell)
{
    size_t open = 0;

    do {
        open += *shell->at == '(';
        open -= *shell->at == ')';
    } while (*++shell->at && open > 0);
}

static void read_substitution(struct shell *shell, struct buffer *text, struct word *word,
                              char closer)
{
    bool prints = shell->prints;

    shell->at++;
    shell->substitutions++;
    shell_read_subshell(shell, closer);
    shell->substitutions--;
    shell->prints = prints;
    word->has_command = true;
    buffer_add_text(text, MARK_UNKNOWN);
}

/* One byte, escape or substitution. A backslash quotes the bytes of @p escapes, or any if NULL. */
static void read_active(struct shell *shell, struct buffer *text, struct word *word,
                        const char *escapes)
{
    const char *at = shell->at;

    if (at[0] == '\\' && at[1] && (!escapes || strchr(escapes, at[1]))) {
        if (at[1] != '\n')
            buffer_add(text, at + 1, 1);
        else if (escapes)
            buffer_add_text(text, MARK_JOIN);
        shell->at += 2;
    } else if (text_after(at, "$((")) {
        shell->at++;
        shell_skip_parentheses(shell);
        buffer_add_text(text, MARK_UNKNOWN);
    } else if (*at == '`' || text_after(at, "$(")) {
        shell->at += *at == '$';
        read_substitution(shell, text, word, *at == '`' ? '`' : ')');
    } else if (text_after(at, "$[")) {
        shell->at += strcspn(at, "]\n");
        buffer_add_text(text, MARK_UNKNOWN);
    } else if (*at == '$') {
        const struct expansion expansion = {
            .reader = shell->reader,
            .result = text,
            .line = shell_line(shell),
            .inherited = shell->inherited,
            .repeated = shell->repeated,
            .uses_value = !shell->prints,
        };
        shell->at = expand_variable(&expansion, at);
    } else {
        buffer_add(text, shell->at++, 1);
    }
}

/* Returns whether the quote is closed. */
static bool read_quoted(struct shell *shell, struct buffer *text, struct word *word)
{
    struct arena *arena = shell->reader->arena;
    const char *start = shell->at;
    bool has_c_escapes = *start == '$';
    char quote = start[has_c_escapes];

    shell->at += 1 + has_c_escapes;
    while (*shell->at && *shell->at != quote && reader_ok(shell->reader)) {
        if (quote == '"')
            read_active(shell, text, word, "$`\"\\\n");
        else if (has_c_escapes)
            shell->at += shell->at[0] == '\\' && shell->at[1] ? 2 : 1;
        else
            buffer_add(text, shell->at++, 1);
    }
    if (*shell->at != quote)
        return false;
    shell->at++;

    char *value = has_c_escapes ? arena_alloc(arena, (size_t)(shell->at - start)) : NULL;
    if (value) {
        shell_word_read(text_copy(arena, start, (size_t)(shell->at - start)), value);
        buffer_add_text(text, value);
    }
    return true;
}

static bool ends_word(const struct shell *shell)
{
    return strchr(" \t\n;&|<>()", *shell->at) || (*shell->at == '`' && shell->in_backquotes);
}

struct word *shell_read_word(struct shell *shell)
{
    struct reader *reader = shell->reader;
    struct buffer text = {.arena = reader->arena};
    struct word *word = ends_word(shell) ? NULL : arena_alloc(reader->arena, sizeof(*word));

    if (!word)
        return NULL;
    *word = (struct word){.start = shell->at, .line = shell_line(shell)};
    while (!ends_word(shell) && reader_ok(reader)) {
        if (!strchr("\"'", *shell->at) && !text_after(shell->at, "$'")) {
            read_active(shell, &text, word, NULL);
        } else if (!read_quoted(shell, &text, word)) {
            bool matters = find_mask_name(word->start, shell->at);

            reader_remark(reader, matters ? REMARK_UNREAD : REMARK_SKIPPED, word->line, word->start,
                          "its quote is never closed");
            return NULL;
        }
    }
    word->text = buffer_text(&text);
    word->end = shell->at;
    return word;
}

static const char *expand_document(const struct shell *outer, const char *body, int line)
{
    struct shell shell = *outer;
    struct buffer text = {.arena = shell.reader->arena};
    struct word word = {0};

    shell.source = (struct source){shell.at = body, line};
    shell.documents = NULL;
    while (*shell.at && reader_ok(shell.reader)) {
        const char *start = shell.at;

        read_active(&shell, &text, &word, "$`\\\n");
        /* A command of several lines leaves one mark, and the lines after it keep their numbers. */
        for (bool is_command = *start == '$'; is_command && start < shell.at; start++)
            buffer_add(&text, "\n", *start == '\n');
    }
    return buffer_text(&text);
}

static void read_document(struct shell *shell, const struct here_document *document)
{
    struct reader *reader = shell->reader;
    const char *start = shell->at;
    const char *end = start;
    int line = shell_line(shell);

    /* An indented delimiter ends it too, as it was meant to in a script copied from a page. */
    for (; *end; end = next_line(end)) {
        const char *rest = text_after(skip_blanks(end), document->delimiter);

        if (rest && strchr("\n)", *skip_blanks(rest)))
            break;
    }
    shell->at = *end ? skip_blanks(end) + strlen(document->delimiter) : end;
    shell->at += *shell->at == '\n';
    if (document->is_printed || !find_mask_name(start, end) ||
        !reader_grow(reader, line, (size_t)(end - start)))
        return;

    const char *body = text_copy(reader->arena, start, (size_t)(end - start));
    shell->prints = false;
    embedded_file_read(reader, "here-document",
                       document->expands ? expand_document(shell, body, line) : body, line);
}

void shell_read_documents(struct shell *shell)
{
    const struct here_document *document = shell->documents;

    for (shell->documents = NULL; document && reader_ok(shell->reader); document = document->next)
        read_document(shell, document);
}
