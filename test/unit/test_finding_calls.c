/* The findings that come from what a running program does. */
#include "core/bind/finding_calls.h"
#include "process.h"

static struct finding *findings;

static void expect_one_line(void)
{
    cr_assert(findings && !findings->next);
    const char *fix = fix_text(arena, &findings->remedy);

    cr_expect(is_printable(findings->message) && is_printable(fix) && *fix);
}

Test(finding_calls, a_physical_index_used_as_a_logical_one_is_explained)
{
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=4,6"));

    finding_bad_ordinal(arena, &findings, &process->plan, &process->numbering, "hipSetDevice", 4);
    expect_one_line();
    expect_mention(findings, FINDING_BAD_ORDINAL,
                   "hipSetDevice(4) failed: " HIP "=\"4,6\" leaves devices 0 and 1; "
                   "physical 4 is device 0 here");
}

Test(finding_calls, an_index_that_is_no_visible_device_gets_the_valid_range)
{
    static const char *const rows[][2] = {
        {"4", "only device 0"}, {"", "no device"}, {"0-2", "0 to 2"}};

    FOR_EACH_ROW (row, rows) {
        struct process *process = RUN(.environment = with(NULL, HIP, (*row)[0]));

        findings = NULL;
        finding_bad_ordinal(arena, &findings, &process->plan, &process->numbering, "hipSetDevice",
                            7);
        expect_mention(findings, FINDING_BAD_ORDINAL, (*row)[1]);
    }
}

Test(finding_calls, a_preset_out_of_range_names_its_source)
{
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=4,6", "VISSHIM_DEVICE=6"));
    struct chooser chooser = chooser_make(arena, &process->plan, 2, NULL);

    finding_bad_preset(arena, &findings, &process->plan, &process->numbering, &chooser);
    expect_one_line();
    expect_mention(findings, FINDING_BAD_ORDINAL, "VISSHIM_DEVICE=\"6\"");
    expect_mention(findings, FINDING_BAD_ORDINAL, "physical 6 is device 1");
}

Test(finding_calls, a_mask_has_changed_only_if_its_meaning_has)
{
    static const char *const rows[][3] = {
        {HIP, "4,6", NULL}, {HIP, "4, 6", NULL}, {"HOME", "/", NULL}, {ASCEND, "1", NULL},
        {HIP, "6,4", HIP},  {HIP, NULL, HIP},    {HIP, "", HIP},      {ROCR, "1", ROCR},
    };
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=4,6"));

    FOR_EACH_ROW (row, rows) {
        char *const *now = with(process->environment, (*row)[0], (*row)[1]);

        EXPECT_TEXT(mask_plan_changed_variable(arena, &process->plan, now), (*row)[2],
                    entries_of(now));
    }
}

Test(finding_calls, a_late_mask_names_the_library_that_came_first)
{
    struct process *process = RUN(.environment = ENVIRONMENT(HIP "=4,6"));

    finding_late_mask(arena, &findings, &process->plan, HIP, "1\n", "lib\033early.so", "hipInit");
    expect_one_line();
    expect_mention(findings, FINDING_LATE_MASK, HIP);
    expect_mention(findings, FINDING_LATE_MASK, "early.so");
}

Test(finding_calls, an_unbound_thread_names_the_call_and_the_setting)
{
    finding_unbound_thread(arena, &findings, &hip_api, "hipMalloc", CHOICE_NONE);
    expect_one_line();
    expect_mention(findings, FINDING_UNBOUND_THREAD, "hipMalloc");
    expect_mention(findings, FINDING_UNBOUND_THREAD, "VISSHIM_DEVICE");
}

Test(finding_calls, a_fork_names_the_call)
{
    finding_forked(arena, &findings, "hipMalloc");
    expect_one_line();
    expect_mention(findings, FINDING_FORKED, "hipMalloc");
}

Test(finding_calls, a_runtime_that_was_not_hooked_is_named_with_the_cause)
{
    finding_not_hooked(arena, &findings, "/odd\n/libamdhip64.so", "mprotect was refused");
    expect_one_line();
    expect_mention(findings, FINDING_NOT_HOOKED, "libamdhip64.so");
    expect_mention(findings, FINDING_NOT_HOOKED, "mprotect was refused");
}
