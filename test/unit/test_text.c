#include <errno.h>
#include <limits.h>
#include <string.h>

#include "support.h"
#include "util/keywords.h"

static const char *repeated(char letter, size_t count)
{
    return memset(arena_alloc(arena, count + 1), letter, count);
}

Test(text, copies_and_joins_are_terminated)
{
    EXPECT_TEXT(text_copy(arena, "4,6,7", 3), "4,6", "a copy");
    EXPECT_TEXT(text_copy(arena, "4", 0), "", "an empty copy");
    EXPECT_TEXT(text_join(arena, "A", "=", "1"), "A=1", "a join");
}

Test(text, formatting_has_no_length_limit)
{
    const char *text = text_format(arena, "%s%d", repeated('x', 100000), -12);

    cr_assert_eq(strlen(text), 100003);
    cr_expect_str_eq(text + 99999, "x-12");
}

Test(text, every_byte_is_escaped_to_printable_text_of_its_own)
{
    const char *escaped[UCHAR_MAX + 1];

    for (int byte = 1; byte <= UCHAR_MAX; byte++) {
        escaped[byte] = text_escape(arena, repeated((char)byte, 1));
        cr_expect(*escaped[byte] && is_one_line(escaped[byte]), "byte %d", byte);
        for (int other = 1; other < byte; other++)
            cr_expect_str_neq(escaped[byte], escaped[other], "bytes %d and %d", byte, other);
    }
}

Test(text, a_typed_backslash_is_not_mistaken_for_an_escape)
{
    const char *escaped = text_escape(arena, "\r");

    cr_expect_str_neq(text_escape(arena, escaped), escaped);
}

Test(text, a_long_value_is_cut_in_a_message)
{
    cr_expect_lt(strlen(text_escape(arena, repeated('\033', 100000))), 2000);
}

Test(text, an_assignment_shows_the_value_as_typed)
{
    EXPECT_TEXT(text_assignment(arena, "A", " 4, 6"), "A=\" 4, 6\"", "blanks");
    EXPECT_TEXT(text_assignment(arena, "A", "%s%n"), "A=\"%s%n\"", "percent signs");
    EXPECT_TEXT(text_assignment(arena, "A", ""), "A=\"\"", "empty");
    EXPECT_TEXT(text_assignment(arena, "A", NULL), "no A", "unset");
}

Test(text, null_equals_only_null)
{
    cr_expect(text_equal(NULL, NULL) && text_equal("", "") && text_equal("4", "4"));
    cr_expect(!text_equal(NULL, "") && !text_equal("", NULL));
    cr_expect(!text_equal("4", "4,6") && !text_equal("4,6", "4"));
}

Test(text, a_prefix_is_matched_whole)
{
    EXPECT_TEXT(text_after("GPU-12", "GPU-"), "12", "a prefix");
    EXPECT_TEXT(text_after("GPU-", "GPU-"), "", "all of it");
    EXPECT_TEXT(text_after("GP", "GPU-"), NULL, "too short");
    EXPECT_TEXT(text_after("gpu-12", "GPU-"), NULL, "another case");
    EXPECT_TEXT(text_after_any_case("gpu-12", "GPU-"), "12", "any case");
}

Test(text, case_blanks_and_quotes_do_not_change_a_word)
{
    static const char *const same[] = {"warn", "WARN", " Warn\t", "warn\r\n", "\"warn\"", "'warn'"};
    static const char *const different[] = {"", " ", "\"", "war", "warning", "w arn", "warn x"};

    FOR_EACH_ROW (typed, same)
        cr_expect(text_equal_loosely(*typed, "warn"), "%s", *typed);
    FOR_EACH_ROW (typed, different)
        cr_expect_not(text_equal_loosely(*typed, "warn"), "%s", *typed);
}

Test(text, an_index_is_decimal_and_never_wraps)
{
    static const struct {
        const char *typed;
        int index;
    } rows[] = {
        {"0", 0},        {" 7\r", 7},      {"\"12\"", 12},          {"010", 10},
        {"", -EINVAL},   {"-1", -EINVAL},  {"1 2", -EINVAL},        {"1,2", -EINVAL},
        {"1x", -EINVAL}, {"0x2", -EINVAL}, {"4294967297", -EINVAL}, {"2147483648", -EINVAL},
    };

    FOR_EACH_ROW (row, rows)
        cr_expect_eq(text_to_index(row->typed), row->index, "%s", row->typed);
}

Test(text, distance_counts_typing_mistakes)
{
    static const struct {
        const char *one;
        const char *other;
        int distance;
    } rows[] = {
        {"nvidia", "NVIDIA", 0},
        {"nvidia", "nvdia", 1},
        {"nvidia", "nvidea", 1},
        {"amd", "", 3},
        {"", "", 0},
        {"kitten", "sitting", 3},
    };

    FOR_EACH_ROW (row, rows) {
        cr_expect_eq(text_distance(row->one, row->other), row->distance, "%s", row->other);
        cr_expect_eq(text_distance(row->other, row->one), row->distance, "%s", row->other);
    }
    cr_expect_eq(text_distance(repeated('a', 63), repeated('a', 62)), 1);
    cr_expect_gt(text_distance(repeated('a', 64), repeated('a', 63)), 10);
}

Test(keywords, a_typed_word_is_found_or_its_nearest_is_named)
{
    static const struct {
        const char *typed;
        int position;
        const char *nearest;
    } rows[] = {
        {"nvidia", 0, "nvidia"},
        {" \"AMD\"", 1, NULL},
        {"cambricon", 2, "cambricon"},
        {"nvida", -1, "nvidia"},
        {"Cambrican", -1, "cambricon"},
        {"camb", -1, "cambricon"},
        {"graphcore", -1, NULL},
        {"ca", -1, NULL},
        {"", -1, NULL},
        {"nvidia|amd", -1, NULL},
    };

    FOR_EACH_ROW (row, rows) {
        cr_expect_eq(keywords_find("nvidia|amd|cambricon", row->typed), row->position, "%s",
                     row->typed);
        EXPECT_TEXT(keywords_nearest(arena, "nvidia|amd|cambricon", row->typed), row->nearest,
                    row->typed);
    }
    cr_expect_str_eq(keywords_describe(arena, "a|b|c|"), "a, b or c");
    cr_expect_str_eq(keywords_at(arena, "a|b|c", 2), "c");
    cr_expect_null(keywords_at(arena, "a|b|c", 3));
}
