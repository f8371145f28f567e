#include "cli/shellword.h"

#include <stdio.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_"

struct reader {
    struct shell_word word;
    char *value;
};

static void put(struct reader *reader, char byte)
{
    if (reader->value)
        reader->value[reader->word.length] = byte;
    reader->word.length++;
}

/* The escapes that bash's `export -p` writes inside $'...'. @p at follows the backslash. */
static const char *read_c_escape(struct reader *reader, const char *at)
{
    static const char letters[] = "abEefnrtv";
    static const char bytes[] = "\a\b\033\033\f\n\r\t\v";
    const char *letter = strchr(letters, *at);
    unsigned octal = 0;
    int digits = 0;

    for (; digits < 3 && at[digits] >= '0' && at[digits] <= '7'; digits++)
        octal = octal * 8 + (unsigned)(at[digits] - '0');
    if (digits > 0) {
        put(reader, (char)octal);
        return at + digits;
    }
    put(reader, *(letter ? &bytes[letter - letters] : at));
    return at + 1;
}

/* One byte, or one escape, where a shell still substitutes. */
static const char *read_active(struct reader *reader, const char *at, bool quoted)
{
    if (at[0] == '\\' && at[1] && (!quoted || strchr("$`\"\\\n", at[1]))) {
        if (at[1] != '\n')
            put(reader, at[1]);
        return at + 2;
    }
    reader->word.expands |= *at == '$' || *at == '`';
    put(reader, *at);
    return at + 1;
}

static const char *read_quoted(struct reader *reader, const char *at)
{
    bool has_c_escapes = *at == '$';
    char quote = at[has_c_escapes];

    for (at += 1 + has_c_escapes; *at && *at != quote;) {
        if (quote == '"')
            at = read_active(reader, at, true);
        else if (has_c_escapes && at[0] == '\\' && at[1])
            at = read_c_escape(reader, at + 1);
        else
            put(reader, *at++);
    }
    reader->word.unclosed = !*at;
    return *at ? at + 1 : at;
}

struct shell_word shell_word_read(const char *text, char *value)
{
    struct reader reader = {0};

    reader.value = value;
    while (*text && !strchr(" \t\n;&|", *text)) {
        if (*text == '"' || *text == '\'' || (text[0] == '$' && text[1] == '\''))
            text = read_quoted(&reader, text);
        else
            text = read_active(&reader, text, false);
    }
    reader.word.end = text;
    return reader.word;
}

const char *shell_word_quote(struct arena *arena, const char *text, bool for_people)
{
    if (for_people && *text && !text[strspn(text, PLAIN)])
        return text;

    char *word = arena_alloc(arena, strlen(text) * strlen("'$'\\000''") + sizeof("''"));

    if (!word)
        return "''";

    char *end = stpcpy(word, "'");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\'')
            end = stpcpy(end, "'\\''");
        else
            end += sprintf(end, for_people && (*at < ' ' || *at > '~') ? "'$'\\%03o''" : "%c", *at);
    }
    *end = '\'';
    return word;
}
