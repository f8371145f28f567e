/* The findings that come from what a running program does. */
#include "core/bind/finding_calls.h"
#include "process.h"

static struct finding *findings;

static void expect_one_line(void)
{
    cr_assert(findings && !findings->next);
    const char *fix = fix_text(arena, &findings->fix);

    cr_expect(is_one_line(findings->message) && is_one_line(fix) && *fix);
}

Test(finding_calls, a_faulty_call_is_explained_in_its_own_values)
{
    static const struct {
        enum finding_code code;
        int number;
        const char *function;
        const char *mask;
        const char *mention;
    } rows[] = {
        {FINDING_BAD_ORDINAL, 4, "hipSetDevice", "4,6",
         "hipSetDevice(4) failed: " HIP "=\"4,6\" leaves devices 0 and 1; physical 4 is device 0"},
        {FINDING_BAD_ORDINAL, 7, "hipSetDevice", "4", "only device 0"},
        {FINDING_BAD_ORDINAL, 7, "hipSetDevice", "", "no device"},
        {FINDING_BAD_ORDINAL, 7, "hipSetDevice", "0-2", "0 to 2"},
        {FINDING_BAD_ORDINAL, 6, NULL, "4,6", "VISSHIM_DEVICE=\"6\""},
        {FINDING_BAD_ORDINAL, 6, NULL, "4,6", "physical 6 is device 1"},
        {FINDING_UNBOUND_THREAD, CHOICE_NONE, "hipMalloc", "4,6", "hipMalloc"},
        {FINDING_UNBOUND_THREAD, CHOICE_NONE, "hipMalloc", "4,6", "VISSHIM_DEVICE"},
        {FINDING_UNBOUND_THREAD, 1, "hipMalloc", "4,6", "VISSHIM_MODE=warn"},
        {FINDING_FORKED, 0, "hipMalloc", "4,6", "hipMalloc"},
        {FINDING_BAD_SETTING, 0, "hipMalloc", "4,6", "LOCAL_RANK"},
    };

    FOR_EACH_ROW (row, rows) {
        struct process *process =
            RUN(.environment = with(ENVIRONMENT("VISSHIM_DEVICE=6"), HIP, row->mask));
        struct chooser chooser = chooser_make(arena, &process->plan, 2, NULL);

        findings = NULL;
        finding_for_call(arena, &findings,
                         &(struct faulty_call){row->code, &process->plan, &process->numbering,
                                               &chooser, &hip_api, row->function,
                                               .number = row->number});
        expect_one_line();
        expect_mention(findings, row->code, row->mention);
    }
}

Test(finding_calls, a_mask_has_changed_only_if_its_meaning_has)
{
    static const char *const rows[][3] = {
        {HIP, "4,6", NULL}, {HIP, "4, 6", NULL}, {"HOME", "/", NULL}, {ASCEND, "1", NULL},
        {HIP, "6,4", HIP},  {HIP, NULL, HIP},    {HIP, "", HIP},      {CUDA, "4,6", NULL},
        {CUDA, "4", CUDA},  {ROCR, "4,6", ROCR}, {ROCR, "1", ROCR},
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
