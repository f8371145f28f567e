#include "util/keywords.h"

#include <string.h>

enum {
    KEYWORD_SIZE = 32,
};

/* Copies the keyword at *rest to @p word, and advances *rest. Returns false if none is left. */
static bool next_keyword(const char **rest, char word[KEYWORD_SIZE])
{
    size_t length = 0;

    for (; **rest && **rest != '|' && length < KEYWORD_SIZE - 1; ++*rest)
        word[length++] = **rest;
    word[length] = '\0';
    *rest += **rest == '|';
    return length > 0;
}

int keywords_find(const char *keywords, const char *typed)
{
    char word[KEYWORD_SIZE];

    for (int position = 0; next_keyword(&keywords, word); position++)
        if (text_equal_loosely(typed, word))
            return position;
    return -1;
}

const char *keywords_at(struct arena *arena, const char *keywords, int position)
{
    for (char word[KEYWORD_SIZE]; next_keyword(&keywords, word);)
        if (position-- == 0)
            return text_duplicate(arena, word);
    return NULL;
}

const char *keywords_nearest(struct arena *arena, const char *keywords, const char *typed)
{
    const char *nearest = NULL;
    int limit = strlen(typed) > 4 ? 2 : 1;

    for (char word[KEYWORD_SIZE]; next_keyword(&keywords, word);) {
        bool is_beginning = strlen(typed) >= 3 && text_after_any_case(word, typed);
        int distance = is_beginning ? 1 : text_distance(typed, word);

        if (distance <= limit) {
            nearest = text_duplicate(arena, word);
            limit = distance - 1;
        }
    }
    return nearest;
}

const char *keywords_describe(struct arena *arena, const char *keywords)
{
    const char *text = "";

    for (char word[KEYWORD_SIZE]; next_keyword(&keywords, word);)
        text = text_append(arena, text, *keywords ? ", " : " or ", word);
    return text;
}
