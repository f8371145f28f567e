#include "util/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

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

char *text_put_number(char *out, int number)
{
    char *end = out + 1;

    for (int rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > out; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

char *text_put_hex(char *out, unsigned number, int digits)
{
    while (digits--)
        *out++ = "0123456789abcdef"[number >> 4 * digits & 15];
    return out;
}

void text_put_printable(char *out, size_t size, const char *text)
{
    for (; size > 1 && *text; size--, text++)
        *out++ = (char)(is_printable(*text) ? *text : '?');
    *out = '\0';
}

int text_hex_value(char c)
{
    if (is_digit(c))
        return c - '0';
    return lower_case(c) >= 'a' && lower_case(c) <= 'f' ? lower_case(c) - 'a' + 10 : -1;
}

static char *put_escaped(char *out, unsigned char byte)
{
    static const char specials[] = "\n\r\t\"\\";
    static const char letters[] = "nrt\"\\";
    const char *special = strchr(specials, byte);

    if (special)
        return stpcpy(out, ((char[]){'\\', letters[special - specials], '\0'}));
    if (!is_printable((char)byte))
        return text_put_hex(stpcpy(out, "\\x"), byte, 2);
    *out = (char)byte;
    return out + 1;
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

const char *text_shell_word(struct arena *arena, const char *text)
{
    char *word = arena_alloc(arena, strlen(text) * strlen("'$'\\xff''") + sizeof "''");
    bool is_plain = *text;

    if (!word)
        return "";

    char *out = stpcpy(word, "'");
    for (const char *at = text; *at; at++) {
        is_plain &= is_letter(*at) || is_digit(*at) || strchr("_.,:%+@/-", *at);
        if (*at == '\'')
            out = stpcpy(out, "'\\''");
        else if (is_printable(*at))
            *out++ = *at;
        else
            out = stpcpy(text_put_hex(stpcpy(out, "'$'\\x"), (unsigned char)*at, 2), "''");
    }
    *out = '\'';
    return is_plain ? text : word;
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

/* Skips quotes as well as blanks, because env files keep the quotes that a shell would remove. */
static const char *skip_padding(const char *text)
{
    while (is_blank(*text) || *text == '"' || *text == '\'')
        text++;
    return text;
}

bool text_equal_loosely(const char *typed, const char *word)
{
    const char *rest = text_after_any_case(skip_padding(typed), word);

    return rest && !*skip_padding(rest);
}

int text_read_number(const char **text)
{
    long long number = is_digit(**text) ? 0 : -EINVAL;

    while (is_digit(**text) && number <= INT_MAX)
        number = number * 10 + (*(*text)++ - '0');
    return number <= INT_MAX ? (int)number : -EINVAL;
}

int text_to_index(const char *typed)
{
    typed = skip_padding(typed);
    if (*typed == '+')
        typed++;

    int number = text_read_number(&typed);
    return *skip_padding(typed) ? -EINVAL : number;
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
            int replacing = above[j - 1] + (lower_case(one[i - 1]) != lower_case(other[j - 1]));

            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, replacing);
            if (i > 1 && j > 1 && lower_case(one[i - 1]) == lower_case(other[j - 2]) &&
                lower_case(one[i - 2]) == lower_case(other[j - 1]))
                row[j] = MIN(row[j], table[(i + 1) % 3][j - 2] + 1);
        }
    }
    return table[rows % 3][columns];
}
