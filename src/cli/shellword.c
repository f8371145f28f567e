#include "cli/shellword.h"

#include <stdio.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_"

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
