#include "util/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_LIMIT = 200,
    DISTANCE_LIMIT = 63,
};

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

const char *text_join(struct arena *arena, const char *first, const char *second, const char *third)
{
    char *text = arena_alloc(arena, strlen(first) + strlen(second) + strlen(third) + 1);

    if (!text)
        return "";
    stpcpy(stpcpy(stpcpy(text, first), second), third);
    return text;
}

const char *text_copy(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);

    return copy ? strncpy(copy, text, length) : "";
}

const char *text_vformat(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;

    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);

    char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1);
    return text && vsnprintf(text, (size_t)length + 1, format, arguments) >= 0 ? text : "";
}

const char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

static char *put_escaped(char *out, unsigned char byte)
{
    static const char hex[] = "0123456789abcdef";

    switch (byte) {
    case '\n':
        return stpcpy(out, "\\n");
    case '\r':
        return stpcpy(out, "\\r");
    case '\t':
        return stpcpy(out, "\\t");
    case '"':
        return stpcpy(out, "\\\"");
    case '\\':
        return stpcpy(out, "\\\\");
    default:
        if (byte >= ' ' && byte <= '~')
            return stpcpy(out, ((char[]){(char)byte, '\0'}));
        return stpcpy(out, ((char[]){'\\', 'x', hex[byte >> 4], hex[byte & 15], '\0'}));
    }
}

const char *text_escape(struct arena *arena, const char *text)
{
    char shown[SHOWN_LIMIT + sizeof "\\xff..."];
    char *out = shown;

    while (*text && out < shown + SHOWN_LIMIT)
        out = put_escaped(out, (unsigned char)*text++);
    if (*text)
        out = stpcpy(out, "...");
    return text_copy(arena, shown, (size_t)(out - shown));
}

const char *text_assignment(struct arena *arena, const char *name, const char *value)
{
    if (!value)
        return text_join(arena, "no ", text_escape(arena, name), "");
    return text_format(arena, "%s=\"%s\"", text_escape(arena, name), text_escape(arena, value));
}

bool text_equal(const char *one, const char *other)
{
    if (!one || !other)
        return one == other;

    const char *rest = text_after(one, other);
    return rest && !*rest;
}

const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

const char *text_after_any_case(const char *text, const char *prefix)
{
    while (*prefix)
        if (lower_case(*text++) != lower_case(*prefix++))
            return NULL;
    return text;
}

/* Env files keep the quotes that a shell would have removed. */
static const char *skip_padding(const char *text)
{
    while (is_blank(*text) || *text == '"' || *text == '\'')
        text++;
    return text;
}

bool text_means(const char *typed, const char *word)
{
    const char *rest = text_after_any_case(skip_padding(typed), word);

    return rest && !*skip_padding(rest);
}

int text_read_number(const char **text)
{
    int number = 0;

    if (!is_digit(**text))
        return -EINVAL;
    while (is_digit(**text)) {
        int digit = *(*text)++ - '0';

        if (number > (INT_MAX - digit) / 10)
            return -EINVAL;
        number = number * 10 + digit;
    }
    return number;
}

int text_to_index(const char *typed)
{
    typed = skip_padding(typed);
    if (*typed == '+')
        typed++;

    int number = text_read_number(&typed);
    return *skip_padding(typed) ? -EINVAL : number;
}

static int smaller(int one, int other)
{
    return one < other ? one : other;
}

/* Insertions, deletions, substitutions and swaps of neighbours count one each. */
int text_distance(const char *one, const char *other)
{
    size_t rows = strlen(one);
    size_t columns = strlen(other);
    int table[3][DISTANCE_LIMIT + 1];

    if (rows > DISTANCE_LIMIT || columns > DISTANCE_LIMIT)
        return 2 * DISTANCE_LIMIT;
    for (size_t j = 0; j <= columns; j++)
        table[0][j] = (int)j;
    for (size_t i = 1; i <= rows; i++) {
        int *row = table[i % 3];
        const int *above = table[(i + 2) % 3];

        row[0] = (int)i;
        for (size_t j = 1; j <= columns; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (lower_case(one[i - 1]) != lower_case(other[j - 1])));
            if (i > 1 && j > 1 && lower_case(one[i - 1]) == lower_case(other[j - 2]) &&
                lower_case(one[i - 2]) == lower_case(other[j - 1]))
                row[j] = smaller(row[j], table[(i + 1) % 3][j - 2] + 1);
        }
    }
    return table[rows % 3][columns];
}
