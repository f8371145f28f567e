/* The grammar. */

#include "support.h"

struct reading {
    const char *typed;
    const char *devices;
};

static void expect_reading(const struct reading *row, unsigned flaws)
{
    struct mask mask = parse(row->typed);

    EXPECT_TEXT(devices_of(&mask), row->devices, row->typed);
    EXPECT_TEXT(mask.typed, row->typed, row->typed);
    cr_expect_eq(mask.flaws, flaws, "<%s> has flaws %#x", row->typed, mask.flaws);
}

Test(mask, a_clean_list_means_those_devices_in_that_order)
{
    static const struct reading rows[] = {
        {NULL, "all"}, {"0", "0"}, {"4,6", "4,6"}, {"6,4", "6,4"}, {"10,63,100", "10,63,100"},
    };

    FOR_EACH_ROW (row, rows)
        expect_reading(row, 0);
}

Test(mask, a_misspelt_list_means_what_its_author_meant)
{
    static const struct reading rows[] = {
        {" 4, 6", "4,6"},   {"4,6,", "4,6"},    {"4,6\r", "4,6"},  {"\"4,6\"", "4,6"},
        {"'4,6'", "4,6"},   {"[4, 6]", "4,6"},  {"4;6", "4,6"},    {"4 6", "4,6"},
        {"04,+6", "4,6"},   {"4，6", "4,6"},    {"4 ,6", "4,6"},   {"4\t6\n", "4,6"},
        {"010", "10"},      {"４、６", "4,6"},  {"“0–1”", "0,1"},  {"\"[4,6]\"\r", "4,6"},
        {"0-3", "0,1,2,3"}, {"0-1,4", "0,1,4"}, {"5-5", "5"},      {"6-7,0-1", "6,7,0,1"},
        {"all", "all"},     {"ALL", "all"},     {" All\r", "all"}, {"\"all\"", "all"},
    };

    FOR_EACH_ROW (row, rows)
        expect_reading(row, MASK_MISSPELT);
}

Test(mask, a_repeated_device_keeps_its_first_place)
{
    static const struct reading rows[] = {
        {"4,4,6", "4,6"}, {"6,4,6", "6,4"}, {"0,0,0", "0"}, {"GPU-1a,GPU-1a", "GPU-1a"}};

    FOR_EACH_ROW (row, rows)
        expect_reading(row, MASK_REPEATS);
    expect_reading(&(struct reading){"0-2,1-3", "0,1,2,3"}, MASK_REPEATS | MASK_MISSPELT);
}

Test(mask, the_idioms_for_no_device_and_for_the_end_of_a_list_are_no_flaw)
{
    static const struct reading rows[] = {
        {"", "none"},           {"-1", "none"},  {"none", "none"}, {"void", "none"},
        {"NoDevFiles", "none"}, {"4,-1,6", "4"}, {"-1,4", "none"}, {"4,-1,two", "4"},
    };

    FOR_EACH_ROW (row, rows)
        expect_reading(row, 0);
}

Test(mask, a_bad_entry_ends_the_list_and_is_named)
{
    static const struct {
        const char *typed;
        const char *devices;
        const char *bad_entry;
    } rows[] = {
        {"4,two,6", "4", "two"},
        {"4,,6", "4", ""},
        {",4", "none", ""},
        {"3-1", "none", "3-1"},
        {"4,3-", "4", "3-"},
        {"1x", "none", "1x"},
        {"0x2", "none", "0x2"},
        {"4.6", "none", "4.6"},
        {"4,all", "4", "all"},
        {"cuda:0", "none", "cuda:0"},
        {"4294967297", "none", "4294967297"},
        {"1,18446744073709551617", "1", "18446744073709551617"},
    };

    FOR_EACH_ROW (row, rows) {
        struct mask mask = parse(row->typed);

        EXPECT_TEXT(devices_of(&mask), row->devices, row->typed);
        EXPECT_TEXT(mask.bad_entry, row->bad_entry, row->typed);
        cr_expect(mask.flaws & MASK_CUT_SHORT && !mask_is_repairable(&mask), "%s", row->typed);
    }
}

Test(mask, names_are_passed_on)
{
    static const char *const names[] = {
        "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6",
        "GPU-33,2",
        "8932f937-d72c-4106-c12f-20bd9faed9f6",
        "MIG-GPU-8932f937-d72c-4106-c12f-20bd9faed9f6/1/2",
    };

    FOR_EACH_ROW (typed, names) {
        expect_reading(&(struct reading){*typed, *typed}, 0);
        cr_expect(parse(*typed).has_names, "%s", *typed);
    }
    cr_expect_not(parse("4,6").has_names);
}

Test(mask, a_group_is_a_name_only_for_the_vendor_that_has_groups)
{
    struct mask group = mask_parse(arena, "S0,S1", vendor_find("metax"));

    EXPECT_TEXT(devices_of(&group), "S0,S1", "a group");
    cr_expect(group.has_names && !group.flaws);
    cr_expect(parse("S0").flaws & MASK_CUT_SHORT);
    cr_expect(mask_parse(arena, "Sx", vendor_find("metax")).flaws & MASK_CUT_SHORT);
}

static void expect_too_long(const char *typed)
{
    struct mask mask = parse(typed);

    cr_expect(mask.flaws & MASK_TOO_LONG && mask.limits && mask.count == 0, "%.20s", typed);
}

Test(mask, at_most_1024_entries_are_read)
{
    struct mask most = mask_first(arena, 1024);

    cr_expect_eq(parse("0-1023").count, 1024);
    cr_expect_eq(parse(mask_text(arena, &most)).count, 1024);
    expect_too_long(text_format(arena, "%s,1024", mask_text(arena, &most)));
    expect_too_long("0-1024");
    expect_too_long("0-999999999");
}

Test(mask, at_most_64_kib_are_read)
{
    cr_expect_eq(parse(text_format(arena, "%*d", 64 * 1024, 4)).count, 1);
    expect_too_long(text_format(arena, "%*d", 64 * 1024 + 1, 4));
}

Test(mask, each_meaning_has_one_clean_spelling)
{
    static const char *const rows[][2] = {
        {"[6, 4]", "6,4"}, {"0-2", "0,1,2"}, {"", "-1"},   {"void", "-1"},
        {"all", NULL},     {NULL, NULL},     {"4,x", "4"}, {"GPU-1a, 2", "GPU-1a,2"},
    };

    FOR_EACH_ROW (row, rows) {
        struct mask mask = parse((*row)[0]);

        EXPECT_TEXT(mask_text(arena, &mask), (*row)[1], (*row)[0]);
    }
}

Test(mask, the_clean_spelling_of_every_short_text_reads_back_the_same_with_no_flaw)
{
    static const char alphabet[] = "019,- +\"[]x";
    enum {
        LETTERS = sizeof alphabet - 1,
        LONGEST = 5
    };

    for (int length = 0, texts = 1; length <= LONGEST; length++, texts *= LETTERS) {
        for (int serial = 0; serial < texts; serial++) {
            char typed[LONGEST + 1] = "";

            for (int i = 0, rest = serial; i < length; i++, rest /= LETTERS)
                typed[i] = alphabet[rest % LETTERS];

            struct mask mask = parse(typed);
            struct mask again = parse(mask_text(arena, &mask));
            cr_assert(mask.limits && mask_equal(&mask, &again) && !again.flaws, "<%s>", typed);
            if (serial % 256 == 0)
                arena_release(arena);
        }
    }
}
