/* What was meant by a mask such as `cuda:1`. It goes into a fix, and never to a runtime. */
#include <string.h>

#include "core/findings/check.h"

#define SEPARATORS ",;|/ \t\r\n\"'[](){}\\"

enum {
    TYPO_TEXT_LIMIT = 1024,
    SHORT_UUID_DIGITS = 16,
};

/* What frameworks and tools write before an index. */
static const char device_words[][12] = {
    "device", "cuda", "gpu", "hip", "rocm", "npu", "xpu", "mlu", "gcu", "musa", "level_zero",
};

bool typo_is_unexpanded(const char *typed)
{
    for (const char *at = typed; *at; at++) {
        bool opens_name = is_letter(at[1]) || at[1] == '_';

        if (*at == '$' || *at == '`' || (*at == '{' && (at[1] == '{' || at[1] == '}')))
            return true;
        if (opens_name && (*at == '{' || *at == '<' || *at == '%'))
            return true;
    }
    return false;
}

/* Skips labels such as `device=` and `cuda:`, and a `CUDA_VISIBLE_DEVICES=` typed in the value. */
static const char *after_labels(struct arena *arena, const char *word)
{
    const char *name = entry_name(arena, word);

    if (word[strlen(name)] == '=' && (!*name || vendor_reading(name)))
        word += strlen(name) + 1;
    for (size_t i = 0; i < LENGTH(device_words); i++) {
        const char *rest = text_after_any_case(word, device_words[i]);

        if (rest && *rest != '-')
            word = rest + (*rest == ':' || *rest == '=' || *rest == '_');
    }
    return word;
}

static const char *as_uuid(struct arena *arena, const char *word, const struct vendor *vendor)
{
    const char *digits = text_after_any_case(word, vendor->grammar.uuid_prefix);

    if (digits)
        return text_join(arena, vendor->grammar.uuid_prefix, digits, "");
    digits = text_after_any_case(word, "0x") ? word + 2 : word;

    size_t length = strspn(digits, "0123456789abcdefABCDEF-");
    if (digits[length] || length < SHORT_UUID_DIGITS)
        return NULL;
    return text_join(arena, vendor->grammar.uuid_prefix, digits, "");
}

static const char *correct_word(struct arena *arena, const char *word, const struct vendor *vendor)
{
    const char *uuid = vendor->grammar.uuid_prefix ? as_uuid(arena, word, vendor) : NULL;
    const char *rest = word;
    int index = text_read_number(&rest);

    if (uuid)
        return uuid;
    if (text_equal_loosely(word, "o"))
        return "0";
    if (index >= 0 && !vendor->grammar.tiles && text_equal(rest, ".0"))
        return text_format(arena, "%d", index);
    if (index >= 0 && (*rest == '~' || text_after(rest, "..")))
        return text_format(arena, "%d-%s", index, rest + strspn(rest, "~."));
    return word;
}

static const char *after_separators(const char *text)
{
    for (;;) {
        if (text_after(text, "\\n") || text_after(text, "\\r"))
            text += 2;
        else if (*text && strchr(SEPARATORS, *text))
            text++;
        else
            return text;
    }
}

struct mask typo_correct(struct arena *arena, const struct mask *mask, const struct vendor *vendor)
{
    const char *typed = mask->typed;
    const char *list = "";
    const char *word = "";

    if (!(mask->flaws & MASK_CUT_SHORT || mask->has_names) || !typed ||
        strlen(typed) > TYPO_TEXT_LIMIT || typo_is_unexpanded(typed))
        return *mask;
    if (text_equal_loosely(typed, "cpu"))
        typed = "-1";
    while (*(typed = after_separators(typed)) && *typed != '#') {
        size_t length = strcspn(typed, SEPARATORS);

        word = after_labels(arena, text_copy(arena, typed, length));
        if (*word)
            list = text_append(arena, list, ",", correct_word(arena, word, vendor));
        typed += length;
    }

    struct mask meant = mask_parse_list(arena, list, vendor);
    /* `GPU 2` is an index. `2 GPU`, whose last word is only a label, is a count. */
    return *word && meant.limits && mask_is_readable(&meant) ? meant : *mask;
}
