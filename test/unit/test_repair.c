/* The repairs to the real environment, before any vendor is known. */
#include "core/plan/plan.h"
#include "process.h"

Test(repair, a_certain_meaning_is_written_cleanly_in_any_vendors_variable)
{
    static const char *const rows[][2] = {
        {" 4, 6", "4,6"}, {"0-3", "0,1,2,3"}, {"4,4,6", "4,6"}, {"ALL", NULL}, {"[6, 4]", "6,4"}};

    FOR_EACH_VENDOR (vendor) {
        const char *name = vendor_variable(vendor);

        FOR_EACH_ROW (row, rows) {
            char *const *after = repaired(with(NULL, name, (*row)[0]), &bare_machine);
            bool is_sorted = vendor->grammar.ignores_order && text_equal((*row)[1], "6,4");

            EXPECT_TEXT(environment_get(after, name), is_sorted ? "4,6" : (*row)[1], name);
            EXPECT_TEXT(written_typed(arena, after, name), (*row)[0], name);
        }
    }
}

Test(repair, everything_else_is_left_as_typed)
{
    static char *const rows[][ROW_VARIABLES] = {
        {NULL},
        {HIP "=6,4"},
        {HIP "="},
        {HIP "=-1"},
        {HIP "=none"},
        {HIP "=NoDevFiles"},
        {HIP "=4,-1,6"},
        {HIP "=4, two, 6"},
        {HIP "=3-1"},
        {HIP "=0-5000"},
        {HIP "=GPU-1a"},
        {ASCEND "=6,4"},
        /* Their cures are right only beside another variable. */
        {NPU "=4,6"},
        {ROCR "=2,3", CUDA "=2,3"},
        {"MACA_VISIBLE_DEVICES=S0"},
        {"NVIDIA_VISIBLE_DEVICES=all"},
        {"ASCEND_VISIBLE_DEVICES=0-3"},
        {HIP "=0-3", "VISSHIM_MODE=strict"},
        {HIP "=0-3", "VISSHIM_MODE=warn"},
        {HIP "=0-3", "VISSHIM_MODE=off"},
    };

    FOR_EACH_ROW (row, rows)
        EXPECT_TEXT(entries_of(repaired(*row, &amd_machine)), entries_of(*row), "a repair");
}

Test(repair, a_note_is_void_once_the_variable_has_changed)
{
    char *const *after = repaired(ENVIRONMENT(HIP "=0-3"), &bare_machine);

    EXPECT_TEXT(written_typed(arena, after, HIP), "0-3", "as it was left");
    EXPECT_TEXT(written_typed(arena, with(after, HIP, "2"), HIP), "2", "changed");
    cr_expect_null(written_typed(arena, with(after, HIP, NULL), HIP));
    cr_expect_null(written_typed(arena, after, CUDA));
}

Test(repair, a_child_names_its_parents_repair)
{
    char *const *inherited = repaired(ENVIRONMENT(HIP "=0-3"), &bare_machine);

    expect_mention(RUN(.environment = inherited)->numbering.findings, FINDING_MASK_SPELLING,
                   HIP "=\"0-3\"");
}
