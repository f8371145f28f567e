/* String functions that ignore the locale. Those that allocate return "" if there is no memory. */
#pragma once

#include <stdarg.h>

#include "util/arena.h"

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/** Printable ASCII, which is all that a message or a table may hold. */
static inline bool is_printable(char c)
{
    return c >= ' ' && c <= '~';
}

/** The "s" of "2 devices", or "" if @p count is 1. */
static inline const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/** The concatenation of the three strings. */
const char *text_join(struct arena *arena, const char *first, const char *second,
                      const char *third);

/** @p list and then @p item, with @p separator between them unless the list is still "". */
static inline const char *text_append(struct arena *arena, const char *list, const char *separator,
                                      const char *item)
{
    return text_join(arena, list, *list ? separator : "", item);
}

/** As strdup(), but NULL gives NULL. */
static inline const char *text_duplicate(struct arena *arena, const char *text)
{
    return text ? text_join(arena, text, "", "") : NULL;
}

const char *text_copy(struct arena *arena, const char *text, size_t length);
const char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
const char *text_vformat(struct arena *arena, const char *format, va_list arguments);

/* These write the digits of a number that is not negative, with no NUL, and return their end. */
char *text_put_number(char *out, int number);
char *text_put_hex(char *out, unsigned number, int digits);

/** Copies as much of @p text as fits in @p size, with `?` for each byte that is not printable. */
void text_put_printable(char *out, size_t size, const char *text);

/** The value of a hexadecimal digit in either case, or -1. */
int text_hex_value(char c);

/** @p text as printable ASCII, with escapes such as `\n`. After 200 bytes it ends with "...". */
const char *text_escape(struct arena *arena, const char *text);

/** @p text as one word for a shell, in printable ASCII. It gets quotes only if it needs them. */
const char *text_shell_word(struct arena *arena, const char *text);

/** `NAME="value"` for a message, escaped; `no NAME` for a NULL value. */
const char *text_assignment(struct arena *arena, const char *name, const char *value);

/** Whether the two strings are equal, or both NULL. */
bool text_equal(const char *one, const char *other);

/** What follows @p prefix in @p text, or NULL if @p text does not begin with @p prefix. */
const char *text_after(const char *text, const char *prefix);

/** As text_after(), but it ignores letter case. */
const char *text_after_any_case(const char *text, const char *prefix);

/** Whether @p typed is @p word, ignoring letter case and any blanks and quotes around it. */
bool text_equal_loosely(const char *typed, const char *word);

/** Reads the number at *text, and advances *text. -EINVAL if there is none, or it is too large. */
int text_read_number(const char **text);

/** The number in @p typed, which may have a "+" and blanks and quotes around it; or -EINVAL. */
int text_to_index(const char *typed);

/** The edit distance of two names, ignoring letter case. It is 126 if either is over 63 bytes. */
int text_distance(const char *one, const char *other);
