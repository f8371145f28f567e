/* Input: the value of a mask variable. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

#define GROUP_PREFIX "S"

static const struct vendor grouping = {.grammar.group_prefix = GROUP_PREFIX};

/* Full-width digits and the en dash as ASCII. */
static const char *narrowed(const char *typed)
{
    char *text = allocate(strlen(typed) + 1, 1);

    for (char *out = text; *typed; out++) {
        const char *last = text_after(typed, "\xef\xbc");
        unsigned digit = last ? (unsigned char)*last - 0x90U : 10;
        bool is_dash = text_after(typed, "\u2013");

        *out = (char)(digit < 10 ? '0' + (int)digit : is_dash ? '-' : *typed);
        typed += digit < 10 || is_dash ? 3 : 1;
    }
    return text;
}

/* Whether the number stands in the text, or lies between two that a dash joins. */
static bool mentions(const char *text, long physical)
{
    for (char *end; (text = strpbrk(text, "0123456789")); text = end) {
        long low = strtol(text, &end, 10);

        if (physical == low ||
            (physical > low && *end == '-' && physical <= strtol(end + 1, NULL, 10)))
            return true;
    }
    return false;
}

static void check_entry(const struct mask *mask, int logical, const char *text)
{
    const struct mask_entry *entry = &mask->entries[logical];
    int physical = mask_to_physical(mask, logical);

    if (entry->name) {
        REQUIRE(mask->has_names && physical == -ENODATA);
        REQUIRE(strstr(text, entry->name));
    } else {
        REQUIRE(mentions(text, physical));
        REQUIRE(mask_to_logical(mask, physical) == logical);
    }
}

static void check_clean_text(const struct mask *mask)
{
    const char *clean = mask_text(arena, mask);
    struct mask again = mask_parse(arena, clean, &grouping);

    REQUIRE(!again.flaws && mask_equal(mask, &again));
    REQUIRE(text_equal(mask_text(arena, &again), clean));
    /* What is passed on without a finding must read alike in every runtime. */
    if (mask->count && !mask->flaws) {
        const char *rest = text_after(mask->typed, clean);

        REQUIRE(rest && (!*rest || text_after(rest, ",-1")));
    }
}

void fuzz(char *bytes, size_t size)
{
    const char *typed = text_copy(arena, bytes, size);
    const char *text = narrowed(typed);
    struct mask mask = mask_parse(arena, typed, &grouping);

    REQUIRE(mask.limits || (strcasestr(typed, "all") && !strpbrk(text, "0123456789")));
    REQUIRE(mask.count <= (mask.flaws & MASK_TOO_LONG ? 0 : MASK_ENTRY_LIMIT));
    REQUIRE(!(mask.flaws & MASK_CUT_SHORT) == !mask.bad_entry);
    /* A long range is sampled, since each check searches the mask. */
    for (int logical = mask.count - 1; logical >= 0; logical -= 1 + logical / 32 * 16)
        check_entry(&mask, logical, text);
    REQUIRE(!mask.limits || mask_to_physical(&mask, mask.count) == -EINVAL);
    check_clean_text(&mask);
}
