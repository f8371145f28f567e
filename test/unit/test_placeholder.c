#include <string.h>

#include "core/record/placeholder.h"
#include "registry/vendor.h"
#include "support.h"

static void expect_round_trip(const char *name)
{
    const char *typed = text_join(arena, name, "=4, 6", "");
    char *entries[] = {(char *)text_join(arena, typed, "", ""), NULL};

    cr_expect(placeholder_make(entries[0]) && text_after(entries[0], PLACEHOLDER_PREFIX), "%s",
              name);
    cr_expect_eq(strlen(entries[0]), strlen(typed), "%s", name);
    placeholders_undo(entries);
    EXPECT_TEXT(entries[0], typed, name);
}

Test(placeholder, every_mask_gets_its_name_back)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH_MASK_NAME (name, vendor)
            expect_round_trip(name);
}

Test(placeholder, one_that_was_inherited_does_not_replace_the_mask)
{
    char inherited[] = "VISSHIM_WAS_HIP_VIS=4, 6";
    char mask[] = "HIP_VISIBLE_DEVICES=4,6";

    placeholders_undo((char *[]){inherited, mask, NULL});
    EXPECT_TEXT(inherited, "VISSHIM_WAS_HIP_VIS=4, 6", "the placeholder");
}
