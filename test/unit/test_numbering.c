/* What follows from the runtime's count. */
#include <errno.h>

#include <string.h>

#include "process.h"

#define EVERY "0,1,2,3,4,5,6,7"

Test(numbering, a_runtime_that_obeys_is_not_renumbered_again)
{
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=6,4"));

    cr_expect_eq(process->numbering.state, NUMBERING_NATIVE);
    cr_expect_eq(numbering_to_ordinal(&process->numbering, 1), 1);
    cr_expect_eq(numbering_to_physical(&process->plan, &process->numbering, 1), 4);
    cr_expect_eq(numbering_to_physical(&process->plan, &process->numbering, 2), -EINVAL);
}

Test(numbering, the_mask_holds_on_a_runtime_that_ignores_it)
{
    static const struct outcome rows[] = {
        {{NULL}, EVERY, ""},
        {{HIP "=6,4"}, "6,4", "mask-ignored"},
        {{HIP "=-1"}, "none", "mask-ignored"},
        {{HIP "=4,9,6"}, "4", "mask-ignored mask-out-of-range"},
        {{ROCR "=4,5,6", HIP "=2"}, "6", "mask-ignored"},
        {{HIP "=6,4", "VISSHIM_MODE=strict"}, "refused", "mask-ignored"},
        {{HIP "=6,4", "VISSHIM_MODE=warn"}, EVERY, "mask-ignored"},
    };

    EXPECT_OUTCOMES(rows, .runtime_ignores_mask = true);
}

Test(numbering, always_hides_the_mask_and_translates_in_silence)
{
    struct process *process =
        RUN(.environment = ENVIRONMENT(HIP "=6,4", CUDA "=6,4", "VISSHIM_RENUMBER=always"));

    cr_expect(process->numbering.state == NUMBERING_TRANSLATED && process->plan.hides_mask);
    cr_expect_eq(process->numbering.runtime_count, MODEL_DEVICES);
    EXPECT_TEXT(process->devices, "6,4", "always");
    EXPECT_TEXT(process->codes, "", "always");
}

Test(numbering, an_index_out_of_range_stays_out_of_range_when_translated)
{
    struct process *process =
        RUN(.environment = ENVIRONMENT(HIP "=6,4"), .runtime_ignores_mask = 1);

    cr_expect_geq(numbering_to_ordinal(&process->numbering, 2), MODEL_DEVICES);
    cr_expect_geq(numbering_to_ordinal(&process->numbering, 4), MODEL_DEVICES);
    cr_expect_eq(numbering_to_ordinal(&process->numbering, -1), -1);
    cr_expect_eq(numbering_to_logical(&process->numbering, 0), -1);
    cr_expect_eq(numbering_to_logical(&process->numbering, MODEL_DEVICES), -1);
}

Test(numbering, names_are_never_hidden_from_the_runtime_that_alone_can_resolve_them)
{
    struct process *process =
        RUN(.environment = ENVIRONMENT(HIP "=GPU-1a", "VISSHIM_RENUMBER=always"));
    struct count_result answer = {.api = &hip_api, .count = 1};
    struct numbering numbering;

    EXPECT_TEXT(environment_get(process->view, HIP), "GPU-1a", "the view");
    cr_assert_eq(numbering_make(arena, &process->plan, &answer, &numbering), 0);
    cr_expect(numbering.state == NUMBERING_NATIVE && numbering.count == 1);
    cr_expect_eq(numbering_to_physical(&process->plan, &numbering, 0), -ENODATA);
}

Test(numbering, a_broken_runtime_is_not_a_machine_without_devices)
{
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=4"), .runtime_error = 999);

    EXPECT_TEXT(process->devices, "broken", "error 999");
    EXPECT_TEXT(process->codes, "runtime-error", "error 999");
    expect_mention(process->numbering.findings, FINDING_RUNTIME_ERROR, "999");
    expect_mention(process->numbering.findings, FINDING_RUNTIME_ERROR, "hipGetDeviceCount");
}

Test(numbering, no_device_is_reported_only_under_a_mask_that_lists_some)
{
    static const struct outcome rows[] = {
        {{NULL}, "none", ""},
        {{HIP "=-1"}, "none", ""},
        {{HIP "=0,1"}, "none", "no-device"},
    };

    EXPECT_OUTCOMES(rows, .runtime_error = hip_api.no_device);
}

Test(numbering, a_refusal_needs_no_answer_from_the_runtime)
{
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=0-1024"));
    struct numbering numbering;

    cr_assert_eq(numbering_make(arena, &process->plan, NULL, &numbering), 0);
    cr_expect(numbering.state == NUMBERING_REFUSED && numbering.count == 0);
}

Test(numbering, a_mask_in_the_wrong_variable_is_not_obeyed_and_the_right_one_is_named)
{
    static const struct {
        const char *vendor;
        char *wrong;
        const char *right;
    } rows[] = {
        {"enflame", "ENFLAME_VISIBLE_DEVICES=4,6", "TOPS_VISIBLE_DEVICES"},
        {"enflame", CUDA "=4,6", "TOPS_VISIBLE_DEVICES"},
        {"ascend", "ASCEND_VISIBLE_DEVICES=4,6", ASCEND},
        {"amd", "GPU_DEVICE_ORDINAL=4", HIP},
        {"amd", "HIP_VISIBLE_DEVICE=4", HIP},
        {"nvidia", "cuda_visible_devices=4", CUDA},
        {"nvidia", "CUDA_VISABLE_DEVICES=4", CUDA},
        {"nvidia", HIP "=4", CUDA},
    };

    FOR_EACH_ROW (row, rows) {
        struct process *process =
            RUN(.vendor = row->vendor, .environment = ENVIRONMENT(row->wrong));
        const struct finding *findings = process->numbering.findings;

        EXPECT_TEXT(process->devices, EVERY, row->wrong);
        EXPECT_TEXT(process->codes, "wrong-variable", row->wrong);
        expect_mention(findings, FINDING_WRONG_VARIABLE, entry_name(arena, row->wrong));
        expect_mention(findings, FINDING_WRONG_VARIABLE, row->right);
    }
}

Test(numbering, another_variable_is_no_mistake_unless_it_lists_fewer_devices_than_show)
{
    static const struct outcome rows[] = {
        {{"NVIDIA_VISIBLE_DEVICES=all"}, EVERY, ""},
        {{"NVIDIA_VISIBLE_DEVICES=void"}, EVERY, ""},
        {{"NVIDIA_VISIBLE_DEVICES=8-15"}, EVERY, ""},
        {{HIP "="}, EVERY, ""},
        {{HIP "=1", CUDA "=4,6"}, "4,6", ""},
        {{"CUDA_DEVICE_MAX_CONNECTIONS=1"}, EVERY, ""},
    };

    EXPECT_OUTCOMES(rows, .vendor = "nvidia");
}

Test(numbering, the_variable_of_another_runtime_in_the_process_is_no_mistake)
{
    static const struct outcome rows[] = {{{HIP "=4"}, EVERY, ""}};

    EXPECT_OUTCOMES(rows, .vendor = "nvidia", .neighbours = vendor_bit(vendor_find("amd")));
}

Test(numbering, no_correction_is_claimed_for_a_runtime_that_did_not_read_it)
{
    struct process *process = RUN(.environment = ENVIRONMENT(ROCR "=1,2", HIP "=1,2"));
    const struct count_result answer = {
        .api = &hip_api, .count = 1, .missed_view = true, .is_hooked = true};
    struct numbering missed;

    numbering_make(arena, &process->plan, &answer, &missed);
    expect_mention(process->numbering.findings, FINDING_DOUBLE_MASK, "as \"0,1\"");
    expect_mention(missed.findings, FINDING_DOUBLE_MASK, "cannot correct it");
    cr_expect_null(strstr(missed.findings->message, "0,1"));
}
