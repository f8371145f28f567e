/* The tokens of a shell: signs, keywords, words, redirections and here-documents. */
#include "cli/envfile/shell.h"

bool scan_take(struct shell *shell, const char *sign)
{
    source_skip_blanks(&shell->source);

    const char *rest = text_after(shell->source.at, sign);
    shell->source.at = rest ? rest : shell->source.at;
    return rest != NULL;
}

bool scan_is_at(struct shell *shell, const char *keywords)
{
    char word[sizeof("function")];

    source_skip_blanks(&shell->source);
    size_t length = strcspn(shell->source.at, WORD_ENDS);
    if (length >= sizeof(word))
        return false;
    *(char *)mempcpy(word, shell->source.at, length) = '\0';
    return is_one_of(word, keywords);
}

bool scan_take_keyword(struct shell *shell, const char *keyword)
{
    return scan_is_at(shell, keyword) && scan_take(shell, keyword);
}

void scan_expect(struct shell *shell, bool is_there)
{
    if (!is_there && !shell->source.error)
        shell->source.error = "doctor does not understand the shell's syntax there";
}

void scan_skip_newlines(struct shell *shell)
{
    struct source *source = &shell->source;

    while (!source->error && (source_skip_blanks(source) == '\n' || *source->at == '#')) {
        source->at = next_line(source->at);
        if (shell->documents && source->at >= shell->documents) {
            scan_expect(shell, source->at == shell->documents);
            source->at = source->at > shell->documents_end ? source->at : shell->documents_end;
            shell->documents = NULL;
        }
    }
}

void scan_skip_arithmetic(struct shell *shell)
{
    struct source *source = &shell->source;
    const char *start = source->at;
    int depth = 0;

    do
        depth += (*source->at == '(') - (*source->at == ')');
    while (*++source->at && depth > 0);
    scan_expect(shell, depth == 0);

    const char *text = copy_between(source->reader, start, source->at);
    if (!(strchr(text, '=') || strstr(text, "++") || strstr(text, "--")))
        return;
    for (size_t length; *text; text += length ? length : 1)
        if ((length = name_length(text)) && !strchr("${", text[-1]))
            shell_set_unknown(source->reader, name_at(source->reader, text), source_line(source));
}

struct word *scan_word(struct shell *shell)
{
    struct source *source = &shell->source;

    source_skip_blanks(source);
    const char *start = source->at;
    struct word *word = word_read(source, WORD_ENDS);

    /* The values of an array are not followed. */
    if (source->at > start && source->at[-1] == '=' && *source->at == '(') {
        start = source->at++;
        while (scan_skip_newlines(shell), !source->error && !scan_take(shell, ")"))
            scan_expect(shell, *word_read(source, WORD_ENDS)->typed);
        reader_skip(source->reader, word->line, copy_between(source->reader, start, source->at),
                    "it is in an array");
        word->text = text_join(source->reader->arena, word->text, MARK_UNKNOWN, "");
    }
    scan_expect(shell, source->at > start);
    return word;
}

struct word **scan_fields(struct reader *reader, struct word **end, const struct word *word)
{
    bool is_quoted = strpbrk(word->typed, "\"'") && !strstr(word->text, MARK_SPLIT);
    const char *typed = word->typed;

    for (const char *at = word->text, *split; at; at = split ? split + strlen(MARK_SPLIT) : NULL) {
        split = strstr(at, MARK_SPLIT);
        if (split == at || (!*at && !is_quoted))
            continue;
        *end = word_make(reader, split ? copy_between(reader, at, split) : at, typed, word->line);
        end = &(*end)->next;
        typed = "";
    }
    return end;
}

/* Returns the body of the here-document whose `<<` has just been read. */
static struct word *read_document(struct shell *shell)
{
    struct reader *reader = shell->source.reader;
    bool skips_tabs = scan_take(shell, "-");
    const struct word *delimiter = scan_word(shell);
    struct source lines = shell->source;

    if (!shell->documents) {
        source_take_line(&lines, '\\', "");
        shell->documents = shell->documents_end = lines.at;
    }
    reader_spend(reader, (size_t)(shell->documents_end - shell->source.at));
    lines.at = shell->documents_end;

    int line = source_line(&lines);
    const char *text = source_take_document(&lines, delimiter->text, skips_tabs);
    shell->documents_end = lines.at;
    if (!strpbrk(delimiter->typed, "\"'\\"))
        text = text_expand(reader, text, line, DIALECT_SHELL);
    return word_make(reader, text, "", line);
}

bool scan_redirection(struct shell *shell, struct word **input)
{
    struct source *source = &shell->source;

    source_skip_blanks(source);
    const char *sign = source->at + (*source->at == '&' ? 1 : strspn(source->at, "0123456789"));
    if ((*sign != '<' && *sign != '>') || (*source->at == '&' && *sign == '<'))
        return false;
    source->at = sign;
    source->keeps_words_whole = true;
    if (scan_take(shell, "<<<")) {
        *input = scan_word(shell);
    } else if (scan_take(shell, "<<")) {
        *input = read_document(shell);
    } else {
        source->at += strspn(sign, "<>&|");
        /* Treat `<(...)` like `$(...)`, with the cursor on the `<` in place of the `$`. */
        if (source_skip_blanks(source) && text_after(source->at + strspn(source->at, "<>"), "(")) {
            source->at = strchr(source->at, '(') - 1;
            source->substitute(source);
        } else {
            scan_word(shell);
        }
    }
    return true;
}
