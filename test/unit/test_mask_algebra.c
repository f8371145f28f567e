/* Masks against each other, for every mask of a machine with four devices. */
#include <errno.h>
#include <string.h>

#include "support.h"

enum {
    DEVICES = 4,
    SMALL_MASKS = 1 + 4 + 4 * 3 + 4 * 3 * 2 + 4 * 3 * 2,
};

/* Each is written as its digits: "31" is the mask 3,1. */
static const char *small_masks[SMALL_MASKS] = {""};

static void list_small_masks(void)
{
    int count = 1;

    for (int shorter = 0; shorter < count; shorter++)
        for (int digit = '0'; digit < '0' + DEVICES; digit++)
            if (!strchr(small_masks[shorter], digit))
                small_masks[count++] = text_format(arena, "%s%c", small_masks[shorter], digit);
    cr_assert_eq(count, SMALL_MASKS);
}

TestSuite(algebra, .init = list_small_masks);

static struct mask from_digits(const char *digits)
{
    char typed[2 * DEVICES + 1] = "";

    for (size_t i = 0; digits[i]; i++) {
        typed[2 * i] = digits[i];
        typed[2 * i + 1] = digits[i + 1] ? ',' : '\0';
    }
    return parse(text_duplicate(arena, typed));
}

Test(algebra, logical_and_physical_map_back_to_each_other)
{
    FOR_EACH_ROW (digits, small_masks) {
        struct mask mask = from_digits(*digits);

        for (int physical = 0; physical <= DEVICES; physical++) {
            const char *place = strchr(*digits, '0' + physical);
            int logical = mask_to_logical(&mask, physical);

            cr_expect_eq(logical, place ? place - *digits : -ENOENT, "%s", *digits);
            cr_expect_eq(mask_to_physical(&mask, logical), place ? physical : -EINVAL);
        }
        cr_expect_eq(mask_to_physical(&mask, mask.count), -EINVAL, "%s", *digits);
    }
}

Test(algebra, without_a_mask_both_numberings_are_the_same)
{
    cr_expect_eq(mask_to_logical(&(struct mask){0}, 5), 5);
    cr_expect_eq(mask_to_physical(&(struct mask){0}, 5), 5);
    cr_expect_eq(mask_to_physical(&(struct mask){0}, -1), -EINVAL);
}

Test(algebra, a_name_has_no_physical_index)
{
    struct mask mask = parse("GPU-1a,2");

    cr_expect_eq(mask_to_physical(&mask, 0), -ENODATA);
    cr_expect_eq(mask_to_physical(&mask, 1), 2);
    cr_expect_eq(mask_to_logical(&mask, -1), -ENOENT);
}

Test(algebra, an_upper_mask_indexes_what_the_lower_leaves_until_it_runs_past_it)
{
    FOR_EACH_ROW (below, small_masks) {
        FOR_EACH_ROW (above, small_masks) {
            struct mask lower = from_digits(*below);
            struct mask upper = from_digits(*above);
            struct mask both = mask_compose(arena, &lower, &upper);
            char picked[DEVICES + 1] = "";

            for (int i = 0; (*above)[i] && (*above)[i] - '0' < lower.count; i++)
                picked[i] = (*below)[(*above)[i] - '0'];
            struct mask expected = from_digits(picked);
            cr_assert_str_eq(devices_of(&both), devices_of(&expected), "%s, %s", *below, *above);
        }
    }
}

Test(algebra, no_mask_and_the_first_devices_change_nothing_in_a_composition)
{
    FOR_EACH_ROW (digits, small_masks) {
        struct mask mask = from_digits(*digits);
        struct mask first = mask_first(arena, mask.count);
        struct mask results[] = {
            mask_compose(arena, &mask, &first),
            mask_compose(arena, &mask, &(struct mask){0}),
            mask_compose(arena, &(struct mask){0}, &mask),
        };

        FOR_EACH_ROW (result, results)
            EXPECT_TEXT(devices_of(result), devices_of(&mask), *digits);
    }
}

Test(algebra, equality_minds_the_order_and_containment_does_not)
{
    FOR_EACH_ROW (one, small_masks) {
        FOR_EACH_ROW (other, small_masks) {
            struct mask inner = from_digits(*one);
            struct mask outer = from_digits(*other);
            bool inside = strspn(*one, *other) == strlen(*one);

            cr_assert_eq(mask_equal(&inner, &outer), one == other, "%s, %s", *one, *other);
            cr_assert_eq(mask_compare(&inner, &outer), inside ? MASK_INSIDE : MASK_OUTSIDE,
                         "%s, %s", *one, *other);
        }
    }
}

Test(algebra, names_compare_with_names_and_everything_is_inside_no_mask)
{
    static const struct {
        const char *inner;
        const char *outer;
        enum mask_relation relation;
    } rows[] = {
        {"4", NULL, MASK_INSIDE},           {NULL, NULL, MASK_INSIDE},
        {"GPU-1a", "all", MASK_INSIDE},     {"all", "4", MASK_OUTSIDE},
        {"", "GPU-1a", MASK_INSIDE},        {"GPU-1a", "GPU-2b,GPU-1a", MASK_INSIDE},
        {"GPU-1a", "GPU-2b", MASK_OUTSIDE}, {"GPU-1a", "4", MASK_INCOMPARABLE},
        {"4", "GPU-1a", MASK_INCOMPARABLE}, {"GPU-1a", "", MASK_OUTSIDE},
    };

    FOR_EACH_ROW (row, rows) {
        struct mask inner = parse(row->inner);
        struct mask outer = parse(row->outer);

        cr_expect_eq(mask_compare(&inner, &outer), row->relation, "row %td", row - rows);
    }
}

Test(algebra, sorting_keeps_the_devices_and_leaves_the_original)
{
    FOR_EACH_ROW (digits, small_masks) {
        struct mask mask = from_digits(*digits);
        struct mask sorted = mask_sorted(arena, &mask);

        cr_expect(sorted.count == mask.count && mask_compare(&sorted, &mask) == MASK_INSIDE);
        for (int i = 1; i < sorted.count; i++) {
            cr_expect_lt(sorted.entries[i - 1].index, sorted.entries[i].index, "%s", *digits);
            cr_expect_eq(mask.entries[i].index, (*digits)[i] - '0', "%s", *digits);
        }
    }
}
