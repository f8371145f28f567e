#include "support.h"

Test(environment, the_first_entry_with_the_whole_name_gives_the_value)
{
    char *const *environment = ENVIRONMENT("AB=long", "A", "=odd", "A=x=y", "A=second", "B=");

    EXPECT_TEXT(environment_get(environment, "A"), "x=y", "A");
    EXPECT_TEXT(environment_get(environment, "B"), "", "B");
    EXPECT_TEXT(environment_get(environment, "ABC"), NULL, "ABC");
    EXPECT_TEXT(environment_get(NULL, "A"), NULL, "no environment");
}

Test(environment, a_second_edit_of_a_name_replaces_the_first)
{
    struct edit *edits = NULL;

    edits_set(arena, &edits, "A", "1");
    edits_set(arena, &edits, "B", "2");
    edits_set(arena, &edits, "A", "3");
    EXPECT_TEXT(entries_of(environment_edit(arena, NULL, edits)), "A=3 B=2", "three edits");
    cr_expect_null(edits_find(edits, "C"));
}

Test(environment, editing_leaves_the_original_and_shares_its_entries)
{
    char *const *before = ENVIRONMENT("KEEP=1", "GO=2", "CHANGE=3");
    char *const *after = with(with(before, "GO", NULL), "CHANGE", "4");

    EXPECT_TEXT(entries_of(after), "KEEP=1 CHANGE=4", "after");
    EXPECT_TEXT(entries_of(before), "KEEP=1 GO=2 CHANGE=3", "before");
    cr_expect_eq(after[0], before[0]);
}

Test(environment, an_edit_leaves_no_stale_twin_for_a_runtime_that_reads_the_last_entry)
{
    char *const *twice = ENVIRONMENT("A=1", "A=2");

    EXPECT_TEXT(entries_of(with(twice, "A", NULL)), "", "removed");
    for (char *const *entry = with(twice, "A", "3"); *entry; entry++)
        EXPECT_TEXT(*entry, "A=3", "changed");
}

Test(environment, the_copy_of_the_masks_survives_a_change_in_place)
{
    char mask[] = "HIP_VISIBLE_DEVICES=4";
    char **copy = environment_masks(
        arena, ENVIRONMENT("HOME=/", mask, "ROCR_VISIBLE_DEVICES=1", "VISSHIM_MODE=warn"));

    mask[sizeof mask - 2] = '5';
    EXPECT_TEXT(entries_of(copy), "HIP_VISIBLE_DEVICES=4 ROCR_VISIBLE_DEVICES=1 VISSHIM_MODE=warn",
                "the copy");
}

Test(environment, every_alias_of_every_vendor_is_among_the_masks)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH_VARIABLE (variable, vendor)
            cr_expect(environment_masks(arena, with(NULL, variable->name, "1")), "%s",
                      variable->name);
}

Test(environment, without_masks_no_memory_is_taken)
{
    cr_expect_null(environment_masks(arena, ENVIRONMENT("HOME=/", "", "HIP_PATH=/opt")));
    cr_expect_null(environment_masks(arena, NULL));
    cr_expect_null(arena->blocks);
}
