/* The grammar of a runtime with tiles, which ignores order and skips bad entries. */
#include "core/plan/plan.h"
#include "support.h"

#define MASK "ZE_AFFINITY_MASK"
#define SELECTOR "ONEAPI_DEVICE_SELECTOR"

static struct mask read_mask(const char *typed)
{
    return mask_parse(arena, typed, vendor_find("intel"));
}

static struct mask_plan plan_for(char *const *environment, const struct machine *machine)
{
    const struct plan_inputs inputs = {
        .vendor = vendor_find("intel"), .environment = environment, .machine = machine};
    struct mask_plan plan;

    cr_assert_eq(mask_plan_predict(arena, &inputs, &plan), 0);
    return plan;
}

Test(tiles, every_text_has_a_spelling_that_the_runtime_survives)
{
    static const struct {
        const char *typed;
        const char *text;
        unsigned flaws;
    } rows[] = {
        {"", NULL, 0},
        {"default", NULL, 0},
        {" ", NULL, MASK_MISSPELT},
        {"Default\r", NULL, MASK_MISSPELT},
        {"-1", "-1", 0},
        {"\"-1\"", "-1", MASK_MISSPELT},
        {"-1,,", "-1", MASK_MISSPELT},
        {"NoDevFiles", "-1", MASK_MISSPELT},
        {"x,all", "-1", MASK_CUT_SHORT},
        {",1", "1", MASK_CUT_SHORT},
        {"-1,2", "2", MASK_CUT_SHORT},
        {"0xA,2x", "2,10", MASK_CUT_SHORT},
        {"00001000-0000-0000-0000-000000000001", "-1", MASK_CUT_SHORT},
        {"2.1,1.1,2.0", "1.1,2.0,2.1", 0},
        {"1.1,1", "1", 0},
        {"1.1,1.1", "1.1", MASK_REPEATS},
        {"[1.0, 1.1]", "1.0,1.1", MASK_MISSPELT},
        {"1.0.1,1.0.3,1.1", "1.0.1,1.0.3,1.1", 0},
        {"1.", "1", MASK_CUT_SHORT},
        {"1.1x", "1.1", MASK_CUT_SHORT},
        {"1.x,1.9,1..1,2", "2", MASK_CUT_SHORT},
    };

    FOR_EACH_ROW (row, rows) {
        struct mask mask = read_mask(row->typed);
        struct mask again = read_mask(row->text);

        EXPECT_TEXT(mask_text(arena, &mask), row->text, row->typed);
        cr_expect_eq(mask.flaws, row->flaws, "<%s> has flaws %#x", row->typed, mask.flaws);
        cr_expect(mask_equal(&mask, &again) && !again.flaws, "<%s>", row->typed);
    }
}

Test(tiles, a_tile_is_inside_its_card_and_not_the_reverse)
{
    static const char *const rows[][2] = {{"1.0", "1"}, {"1.1", "1.0,1.1"}, {"1.0.2", "1.0"}};

    FOR_EACH_ROW (row, rows) {
        struct mask part = read_mask((*row)[0]);
        struct mask whole = read_mask((*row)[1]);

        cr_expect_eq(mask_compare(&part, &whole), MASK_INSIDE, "%s", (*row)[0]);
        cr_expect_eq(mask_compare(&whole, &part), MASK_OUTSIDE, "%s", (*row)[0]);
    }
}

Test(tiles, a_selector_is_reported_only_where_it_loses_devices)
{
    static const struct {
        const char *selector;
        const char *fix;
    } rows[] = {
        {"level_zero:2,3", "export " SELECTOR "=level_zero:0,1"},
        {"*:3.1;!opencl:3", "export " SELECTOR "='*:1.1;!opencl:3'"},
        {"level_zero:7", "export " SELECTOR "=level_zero:gpu"},
        {"level_zero:2.'$(id)", "export " SELECTOR "='level_zero:0.'\\''$(id)'"},
        {"level_zero:gpu:3", "export " SELECTOR "=level_zero:1"},
        {"0,1", "export " SELECTOR "=level_zero:0,1"},
        {"level_zero:0,1,2,3", NULL},
        {"level_zero:gpu", NULL},
        {"cuda:2,3", NULL},
        {"", "unset " SELECTOR},
    };

    FOR_EACH_ROW (row, rows) {
        struct mask_plan plan =
            plan_for(with(ENVIRONMENT(MASK "=2,3"), SELECTOR, row->selector), &bare_machine);

        EXPECT_TEXT(plan.findings ? fix_text(arena, &plan.findings->fix) : NULL, row->fix,
                    row->selector);
    }
}

Test(tiles, a_rank_on_another_vendors_cards_keeps_the_built_in_graphics)
{
    char *const *environment = ENVIRONMENT("VISSHIM_DEVICE=rank", "LOCAL_RANK=1");

    cr_expect(plan_for(environment, &bare_machine).is_narrowed);
    cr_expect_not(plan_for(environment, &nvidia_machine).is_narrowed);
}
