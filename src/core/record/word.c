#include "core/record/word.h"

#include <string.h>

#include "util/text.h"

static bool is_plain(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c == ',' || c == '+' ||
           c == '@' || c == '-';
}

const char *word_append(struct arena *arena, const char *word, struct word_row row)
{
    size_t size = strlen(word) + WORD_FIELD_LIMIT + 1;
    int count = 0;

    for (int i = 0; i < WORD_FIELD_LIMIT; i++) {
        if (row.fields[i]) {
            size += 3 * strlen(row.fields[i]);
            count = i + 1;
        }
    }

    char *longer = arena_alloc(arena, size);
    if (!longer)
        return "";

    char *out = stpcpy(longer, word);
    for (int i = 0; i < count; i++) {
        *out++ = i ? ':' : '/';
        for (const char *c = row.fields[i]; c && *c; c++) {
            if (is_plain(*c))
                *out++ = *c;
            else
                out = text_put_hex(stpcpy(out, "%"), (unsigned char)*c, 2);
        }
    }
    return longer;
}

const char *word_strip(struct arena *arena, const char *typed)
{
    char *word = arena_alloc(arena, strlen(typed) + 1);

    for (char *out = word; out && *typed; typed++)
        if (is_plain(*typed))
            *out++ = *typed;
    return word ? word : "";
}

char *percent_decode(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++) {
        if (*in == '%' && text_hex_value(in[1]) >= 0 && text_hex_value(in[2]) >= 0) {
            *out++ = (char)(text_hex_value(in[1]) * 16 + text_hex_value(in[2]));
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return text;
}

bool word_read_row(struct arena *arena, const char **rest, struct word_row *row)
{
    const char *end = *rest;

    if (!end || *end != '/')
        return false;
    *row = (struct word_row){0};
    for (int i = 0; i == 0 || *end == ':'; i++) {
        const char *field = ++end;

        while (*end && *end != ':' && *end != '/')
            end++;

        char *copy = (char *)text_copy(arena, field, (size_t)(end - field));
        if (*copy && i < WORD_FIELD_LIMIT)
            row->fields[i] = percent_decode(copy);
    }
    *rest = end;
    return true;
}
