/* Recognises the names of masks and related settings, and finds where a text sets one. */
#include "cli/envfile/reader.h"
#include "registry/vendor.h"

bool is_one_of(const char *word, const char *list)
{
    size_t length = strlen(word);

    for (const char *at = list; at && length > 0 && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && strchr(" ", at[length]))
            return !strchr(word, ' ');
    return false;
}

size_t name_length(const char *at)
{
    size_t length = 0;

    while (is_letter(at[length]) || at[length] == '_' || (length > 0 && is_digit(at[length])))
        length++;
    return length;
}

const char *name_at(struct reader *reader, const char *at)
{
    return text_copy(reader->arena, at, name_length(at));
}

bool is_assignment(const char *word)
{
    return *word != '=' && word[name_length(word)] == '=';
}

bool is_mask_assignment(const char *word)
{
    return is_assignment(word) && find_mask_name(word) == word;
}

bool name_matters(const char *name)
{
    const char *underscore = strchr(name, '_');

    if (!underscore || strchr(name, '='))
        return false;
    if (text_after(name, "VISSHIM_"))
        return !text_after(name, "VISSHIM_LOG");
    if (strcasestr(name, "_VISIBLE_DEV") || strcasestr(name, "_VISIBLE_GPU") ||
        vendor_reading(name))
        return true;
    FOR_EACH_VENDOR (vendor) {
        const char *mask = vendor_variable(vendor);

        if (text_equal(name, vendor->order_variable) ||
            text_equal(name, vendor->selector_variable) ||
            text_equal(name, vendor->default_device_variable))
            return true;
        FOR_EACH (look_alike, vendor->look_alikes)
            if (text_equal(name, *look_alike))
                return true;
        if (strncmp(name, mask, (size_t)(underscore - name) + 1) == 0 &&
            (strstr(name, "VISIBLE") ||
             (strlen(name) + 2 >= strlen(mask) && text_distance(name, mask) <= 2)))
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

static const char *find_name_from(const char *start, const char *at)
{
    for (size_t length; *at; at += length ? length : 1) {
        char name[128];

        length = name_length(at);
        /* A lower-case name is a program's own variable or option, and never a mask. */
        if (length == 0 || length >= sizeof(name) || *at > 'Z')
            continue;
        *(char *)mempcpy(name, at, length) = '\0';
        if (name_matters(name) && !is_preceded_by(start, at, "$") &&
            !is_preceded_by(start, at, "${"))
            return at;
    }
    return NULL;
}

const char *find_mask_name(const char *text)
{
    return find_name_from(text, text);
}

const char *find_mask_setting(const char *text)
{
    static const char *const setters[] = {"unset ",   "setenv ",       "setenv(\"",    "putenv(\"",
                                          "putenv('", "setdefault(\"", "setdefault('", "name: "};

    for (const char *at = text; (at = find_name_from(text, at)); at += name_length(at)) {
        const char *after = at + name_length(at);
        const char *sign = after + strspn(after, "\\\"'] ");

        if ((*sign == '=' && sign[1] != '=') || (*sign == ':' && strchr("\\\"'", *after)) ||
            (*sign && strchr("+?:", *sign) && sign[1] == '='))
            return at;
        FOR_EACH (setter, setters)
            if (is_preceded_by(text, at, *setter))
                return at;
    }
    return NULL;
}

const struct vendor *vendor_named_in(const char *text)
{
    FOR_EACH_VENDOR (vendor)
        if (text && strcasestr(text, vendor->name))
            return vendor;
    return NULL;
}
