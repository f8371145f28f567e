/* iconv would need its UTF-16 module, which slim container images leave out. */
#include "cli/envfile/encoding.h"

#include <string.h>

enum {
    NOT_UTF16 = -1,
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* Which byte of a pair is the high one. Without a mark, two ASCII characters give it away. */
static int high_byte(const unsigned char *bytes, size_t size)
{
    for (int high = 0; high < 2; high++) {
        int low = 1 - high;

        if (size >= 2 && bytes[high] == 0xfe && bytes[low] == 0xff)
            return high;
        if (size >= 4 && !bytes[high] && bytes[low] && !bytes[high + 2] && bytes[low + 2])
            return high;
    }
    return NOT_UTF16;
}

static char *put_utf8(char *end, unsigned code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *end++ = (char)(leads[trailing] | code >> (6 * trailing));
    while (trailing-- > 0)
        *end++ = (char)(0x80 | (code >> (6 * trailing) & 0x3f));
    return end;
}

static unsigned unit_at(const unsigned char *pair, int high)
{
    return (unsigned)pair[high] << 8 | pair[1 - high];
}

char *encoding_to_utf8(struct arena *arena, const char *bytes, size_t *size)
{
    const unsigned char *data = (const unsigned char *)bytes;
    int high = high_byte(data, *size);
    char *text = arena_alloc(arena, (high == NOT_UTF16 ? *size : *size / 2 * 3) + 1);
    char *end = text;

    if (!text || *size == 0)
        return text;
    if (high == NOT_UTF16)
        return memcpy(text, bytes, *size);

    for (size_t at = 0; at + 2 <= *size; at += 2) {
        unsigned code = unit_at(data + at, high);
        unsigned next = at + 4 <= *size ? unit_at(data + at + 2, high) : 0;

        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        } else if ((code & 0xf800) == 0xd800) {
            code = REPLACEMENT_CHARACTER;
        }
        end = put_utf8(end, code);
    }
    *size = (size_t)(end - text);
    return text;
}

void encoding_unify_lines(char *text)
{
    char *end = text;

    for (; *text; text++) {
        if (*text != '\r')
            *end++ = *text;
        else if (text[1] != '\r' && text[1] != '\n')
            *end++ = '\n';
    }
    *end = '\0';
}

void encoding_make_printable(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at;) {
        size_t wanted = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc2 ? 2 : 1;
        size_t length = 1;

        while (length < wanted && (at[length] & 0xc0) == 0x80)
            length++;
        if (*at >= 0x80 && (wanted == 1 || length < wanted))
            memset(at, '?', length);
        else if (*at < ' ' && *at != '\n' && *at != '\t')
            *at = ' ';
        at += length;
    }
}
