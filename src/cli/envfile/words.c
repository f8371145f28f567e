#include "cli/envfile/words.h"

#include <string.h>

#include "registry/vendor.h"

enum {
    NAME_SIZE = 128,
};

void buffer_add(struct buffer *buffer, const char *text, size_t length)
{
    if (buffer->length + length >= buffer->room) {
        size_t room = 2 * buffer->length + length + 16;
        char *larger = arena_alloc(buffer->arena, room);

        if (!larger)
            return;
        memcpy(larger, buffer_text(buffer), buffer->length);
        buffer->text = larger;
        buffer->room = room;
    }
    memcpy(buffer->text + buffer->length, text, length);
    buffer->text[buffer->length += length] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->text ? buffer->text : "";
}

static size_t blank_length(const char *at)
{
    static const char *const blanks[] = {" ",      "\t",     "\f",     "\x1a",
                                         "\u00a0", "\u200b", "\u3000", "\ufeff"};

    FOR_EACH (blank, blanks)
        if (*at == **blank && text_after(at, *blank))
            return strlen(*blank);
    return 0;
}

const char *skip_blanks(const char *at)
{
    for (size_t length; (length = blank_length(at));)
        at += length;
    return at;
}

const char *line_end(const char *at)
{
    return strchrnul(at, '\n');
}

const char *next_line(const char *at)
{
    at = line_end(at);
    return *at ? at + 1 : at;
}

const char *after_word(const char *at, const char *word)
{
    const char *rest = text_after(at, word);

    return rest && (!*rest || *rest == '\n' || blank_length(rest)) ? skip_blanks(rest) : NULL;
}

bool is_one_of(const char *word, size_t length, const char *list)
{
    for (size_t size; *list; list += size + (list[size] == ' ')) {
        size = (size_t)(strchrnul(list, ' ') - list);
        if (size == length && memcmp(list, word, length) == 0)
            return true;
    }
    return false;
}

const char *quote_for_shell(struct arena *arena, const char *text)
{
    const char *at = text;

    while (is_letter(*at) || is_digit(*at) || (*at && strchr(",-./:_", *at)))
        at++;
    return *text && !*at ? text : shell_word_quote(arena, text, true);
}

size_t name_length(const char *at)
{
    size_t length = 0;

    while (is_letter(at[length]) || at[length] == '_' || (length > 0 && is_digit(at[length])))
        length++;
    return length;
}

bool name_is_mask(const char *name)
{
    FOR_EACH_VENDOR (vendor) {
        if (vendor_reads(vendor, name))
            return true;
        FOR_EACH (variable, vendor->container_variables)
            if (text_equal(name, *variable))
                return true;
    }
    return false;
}

bool name_is_decisive(const char *name)
{
    const char *underscore = strchr(name, '_');

    if (!underscore)
        return false;
    if (text_after(name, "VISSHIM_"))
        return !text_after(name, "VISSHIM_LOG");
    if (strcasestr(name, "_VISIBLE_DEV") || strcasestr(name, "_VISIBLE_GPU") || name_is_mask(name))
        return true;
    FOR_EACH_VENDOR (vendor) {
        const char *mask = vendor_variable(vendor);

        if (text_equal(name, vendor->order_variable) ||
            text_equal(name, vendor->default_device_variable))
            return true;
        FOR_EACH (look_alike, vendor->look_alikes)
            if (text_equal(name, *look_alike))
                return true;
        if (strncmp(name, mask, (size_t)(underscore - name) + 1) == 0 &&
            (strstr(name, "VISIBLE") || text_distance(name, mask) <= 2))
            return true;
    }
    return false;
}

bool continues_mask(const char *word)
{
    if (*word == ',' || text_after(word, "GPU-") || text_after(word, "MIG-"))
        return true;
    return is_digit(*word) && strchr(" \t\n;", word[strspn(word, "0123456789,-")]);
}

static bool is_preceded_by(const char *start, const char *at, const char *text)
{
    size_t length = strlen(text);

    return (size_t)(at - start) >= length && memcmp(at - length, text, length) == 0;
}

static const char *find_name_from(const char *start, const char *at, const char *end)
{
    for (size_t length; at < end; at += length ? length : 1) {
        char name[NAME_SIZE];

        length = name_length(at);
        /* Lower-case ones are a program's own variables and options. */
        if (length == 0 || length >= sizeof(name) || *at > 'Z')
            continue;
        *(char *)mempcpy(name, at, length) = '\0';
        if (name_is_decisive(name) && !is_preceded_by(start, at, "$") &&
            !is_preceded_by(start, at, "${"))
            return at;
    }
    return NULL;
}

const char *find_mask_name(const char *at, const char *end)
{
    return find_name_from(at, at, end);
}

const char *find_mask_setting(const char *at, const char *end)
{
    static const char *const setters[] = {"unset ",       "setenv ",      "setenv(\"",
                                          "putenv(\"",    "putenv('",     "setdefault(\"",
                                          "setdefault('", "Environment=", "name: "};

    for (const char *start = at; (at = find_name_from(start, at, end)); at += name_length(at)) {
        const char *after = at + name_length(at);
        const char *sign = skip_blanks(after + strspn(after, "\\\"']"));

        if ((*sign == '=' && sign[1] != '=') || (*sign == ':' && strchr("\\\"'", *after)) ||
            (strchr("+?:", *sign) && *sign && sign[1] == '='))
            return at;
        FOR_EACH (setter, setters)
            if (is_preceded_by(start, at, *setter))
                return at;
    }
    return NULL;
}
