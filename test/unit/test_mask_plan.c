/* Aliases, layers and modes: which devices a process gets, and what it is told. */
#include "process.h"

Test(plan, enforce_repairs_what_is_certain)
{
    static const struct outcome rows[] = {
        {{NULL}, "0,1,2,3,4,5,6,7", ""},
        {{HIP "=6,4"}, "6,4", ""},
        {{HIP "=[4, 6]"}, "4,6", "mask-spelling"},
        {{HIP "=all"}, "0,1,2,3,4,5,6,7", "mask-spelling"},
        {{HIP "=4,4,6"}, "4,6", "mask-duplicate"},
        {{HIP "=4, 4"}, "4", "mask-spelling mask-duplicate"},
        {{HIP "="}, "none", ""},
        {{HIP "=4,-1,6"}, "4", ""},
        {{HIP "=4,two,6"}, "4", "mask-invalid"},
        {{HIP "=3-1"}, "none", "mask-invalid"},
        {{HIP "=0-1024"}, "refused", "mask-invalid"},
        {{HIP "=4,9,6"}, "4", "mask-out-of-range"},
        {{ROCR "=2-3"}, "2,3", "mask-spelling"},
        {{HIP "=4", "VISSHIM_LOG=loud"}, "4", "bad-setting"},
    };

    EXPECT_OUTCOMES(rows, .vendor = "amd");
}

Test(plan, strict_refuses_any_fault_in_a_mask)
{
    static const struct outcome rows[] = {
        {{HIP "=6,4"}, "6,4", ""},
        {{HIP "=-1"}, "none", ""},
        {{HIP "=4", "VISSHIM_LOG=loud"}, "4", "bad-setting"},
        {{HIP "=0-3"}, "refused", "mask-spelling"},
        {{HIP "=4,4"}, "refused", "mask-duplicate"},
        {{HIP "=4,two"}, "refused", "mask-invalid"},
        {{HIP "=4,9"}, "refused", "mask-out-of-range"},
        {{HIP "=1", CUDA "=2"}, "refused", "alias-conflict"},
        {{ROCR "=2,3", CUDA "=2,3"}, "refused", "double-mask"},
        {{"AMD_VISIBLE_DEVICES=1"}, "refused", "wrong-variable"},
    };

    EXPECT_OUTCOMES(rows, .environment = ENVIRONMENT("VISSHIM_MODE=strict"));
}

Test(plan, warn_reports_and_leaves_the_fault)
{
    static const struct outcome rows[] = {
        {{HIP "=4, 6"}, "4", "mask-spelling"},
        {{HIP "=4,4,6"}, "4", "mask-duplicate"},
        {{HIP "=0-1024"}, "none", "mask-invalid"},
        {{ROCR "=1,2", HIP "=1,2"}, "2", "double-mask"},
        {{HIP "=6,4", "VISSHIM_RENUMBER=always"}, "6,4", ""},
    };

    EXPECT_OUTCOMES(rows, .environment = ENVIRONMENT("VISSHIM_MODE=warn"), .machine = &amd_machine);
}

Test(plan, off_neither_reports_nor_acts)
{
    static const struct outcome rows[] = {
        {{HIP "=4, 6"}, "4", ""},
        {{HIP "=4,9"}, "4", ""},
        {{"AMD_VISIBLE_DEVICES=1"}, "0,1,2,3,4,5,6,7", ""},
    };

    EXPECT_OUTCOMES(rows, .environment = ENVIRONMENT("VISSHIM_MODE=off"));
}

Test(plan, no_device_is_spelt_so_that_every_runtime_version_understands)
{
    static char *const entries[] = {HIP "=", HIP "=none", HIP "=void", HIP "=0-1024"};

    FOR_EACH_ROW (entry, entries)
        EXPECT_TEXT(environment_get(RUN(.environment = ENVIRONMENT(*entry))->view, HIP), "-1",
                    *entry);
}

Test(plan, an_alias_conflict_is_a_winner_that_shows_what_another_hides)
{
    static const struct outcome rows[] = {
        {{CUDA "=2,3"}, "2,3", ""},
        {{HIP "=2,3", CUDA "=3,2"}, "2,3", ""},
        {{HIP "=3", CUDA "=2,3"}, "3", ""},
        {{HIP "=", CUDA "=2,3"}, "none", ""},
        {{HIP "=0,1", CUDA "=0", ROCR "=5"}, "5", ""},
        {{HIP "=0,1,2,3,4,5,6,7,8", CUDA "=0,1,2,3,4,5,6,7"}, "0,1,2,3,4,5,6,7", ""},
        {{HIP "=0,1,2", CUDA "=0,1"}, "0,1,2", "alias-conflict"},
        {{HIP "=4,6", CUDA "=0,1"}, "4,6", ""},
        {{HIP "=1", CUDA "=2,3"}, "1", "alias-conflict"},
        {{HIP "=1", CUDA "=-1"}, "1", ""},
        {{HIP "=all", CUDA "=2"}, "2", "mask-spelling"},
    };

    EXPECT_OUTCOMES(rows, .vendor = "amd");
}

Test(plan, each_runtime_keeps_its_own_precedence)
{
    static const struct outcome cambricon[] = {
        {{"MLU_VISIBLE_DEVICES=1,2", "CN_VISIBLE_DEVICES=2"}, "2", ""},
        {{"MLU_VISIBLE_DEVICES=1", "CN_VISIBLE_DEVICES=2"}, "2", "alias-conflict"},
    };
    static const struct outcome ascend[] = {
        {{NPU "=4,6"}, "4,6", "alias-obeyed"},
        {{NPU "=6", ASCEND "=4,6"}, "6", "alias-obeyed"},
        {{NPU "=5", ASCEND "=4,6"}, "4,6", "alias-conflict"},
    };
    static const struct outcome iluvatar[] = {
        {{"ILUVATAR_VISIBLE_DEVICES=3"}, "3", "alias-obeyed"}};
    static const struct outcome metax[] = {{{CUDA "=3"}, "3", ""}};

    EXPECT_OUTCOMES(cambricon, .vendor = "cambricon");
    EXPECT_OUTCOMES(ascend, .vendor = "ascend");
    EXPECT_OUTCOMES(iluvatar, .vendor = "iluvatar");
    EXPECT_OUTCOMES(metax, .vendor = "metax");
}

Test(plan, equal_lists_in_both_layers_are_one_mask_whatever_the_machine)
{
    static const struct outcome rows[] = {
        {{ROCR "=3,1,2", HIP "=2,0"}, "2,3", ""},
        {{ROCR "=0,1", CUDA "=0,1"}, "0,1", ""},
        {{ROCR "=2,3", CUDA "=2,3"}, "2,3", "double-mask"},
        {{ROCR "=1,2", HIP "=1,2"}, "1,2", "double-mask"},
        {{ROCR "=1,0", HIP "=1,0"}, "1,0", "double-mask"},
        {{ROCR "=2,3", CUDA "=2,3", HIP "=1"}, "3", ""},
        {{ROCR "=2,3", CUDA "=3"}, "3", "double-mask"},
        {{ROCR "=2,3", CUDA "=3,2"}, "3,2", "double-mask"},
        {{ROCR "=3", CUDA "=2,3"}, "3", "double-mask"},
        {{ROCR "=1,2", CUDA "=1"}, "2", ""},
        {{ROCR "=1,2", CUDA "=2"}, "none", "mask-out-of-range"},
        {{ROCR "=2,3", HIP "=0,1,2,3"}, "2,3", ""},
        {{ROCR "=2,3", HIP "=1,2"}, "3", "mask-out-of-range"},
    };

    EXPECT_OUTCOMES(rows, .machine = &amd_machine);
    EXPECT_OUTCOMES(rows, .machine = &mixed_machine);
}

Test(plan, nvidia_takes_slurms_variables_as_they_are)
{
    static const struct outcome rows[] = {{{ROCR "=2,3", CUDA "=2,3"}, "2,3", ""}};

    EXPECT_OUTCOMES(rows, .vendor = "nvidia", .machine = &mixed_machine);
}

Test(plan, a_mask_that_must_ascend_is_never_sorted_for_the_user)
{
    struct process *process = RUN(.vendor = "ascend", .environment = ENVIRONMENT(ASCEND "=6,4"));

    EXPECT_TEXT(environment_get(process->view, ASCEND), "6,4", "the view");
    expect_mention(process->numbering.findings, FINDING_MASK_ORDER, "4,6");
}

Test(plan, an_unknown_vendor_gets_the_cuda_variable_and_a_warning)
{
    static const struct outcome rows[] = {
        {{"VISSHIM_VENDOR=acme", CUDA "=4,6"}, "4,6", "unknown-vendor"}};

    EXPECT_OUTCOMES(rows, .vendor = "acme");
}

Test(plan, a_mask_set_in_main_is_obeyed_and_reported_if_it_reaches_further)
{
    static const char *const rows[][3] = {
        {"6", "6", ""},
        {"6,4", "6,4", ""},
        {"", "none", ""},
        {"6, 4", "6,4", "mask-spelling"},
        {"0,1", "0,1", "mask-widened"},
        {NULL, "0,1,2,3,4,5,6,7", "mask-widened"},
    };

    FOR_EACH_ROW (row, rows) {
        struct process *process = RUN(.environment = ENVIRONMENT(HIP "=4,6"),
                                      .set_in_main = &(struct edit){HIP, (*row)[0], NULL});

        EXPECT_TEXT(process->devices, (*row)[1], (*row)[0]);
        EXPECT_TEXT(process->codes, (*row)[2], (*row)[0]);
    }
}
