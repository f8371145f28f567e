#include <errno.h>
#include <stdio.h>

#include "core/record/allocation.h"
#include "process.h"

static char *const *allocated(char *const *environment)
{
    return with(environment, ALLOCATION_VARIABLE,
                allocation_record(arena, environment, &bare_machine));
}

static int read_on(const struct machine *machine, char *const *environment)
{
    char *const *masks;

    return allocation_read(arena, environment, machine, &masks);
}

Test(allocation, the_record_gives_back_every_mask)
{
    char *const *environment = allocated(ENVIRONMENT(ROCR "=4;5", CUDA "=0,1", ASCEND "=", "A=1"));
    char *const *masks;

    cr_assert_eq(allocation_read(arena, environment, &bare_machine, &masks), 0);
    EXPECT_TEXT(environment_get(masks, ROCR), "4,5", ROCR);
    EXPECT_TEXT(environment_get(masks, CUDA), "0,1", CUDA);
    EXPECT_TEXT(environment_get(masks, ASCEND), "-1", ASCEND);
    cr_expect_eq(environment_length(masks), 3);
}

Test(allocation, without_a_mask_there_is_no_record)
{
    cr_expect_null(allocation_record(arena, ENVIRONMENT("HOME=/"), &bare_machine));
    cr_expect_eq(read_on(&bare_machine, ENVIRONMENT(HIP "=4")), -ENOENT);
}

static void name_another_node(char name[HOST_NAME_SIZE])
{
    snprintf(name, HOST_NAME_SIZE, "node10");
}

Test(allocation, the_record_is_void_on_another_host_or_in_another_job_or_step)
{
    char *const *job = allocated(ENVIRONMENT(HIP "=4", "SLURM_JOB_ID=7"));

    cr_expect_eq(read_on(&bare_machine, job), 0);
    cr_expect_eq(read_on(&(struct machine){.host_name = name_another_node}, job), -ESTALE);
    cr_expect_eq(read_on(&bare_machine, with(job, "SLURM_JOB_ID", "70")), -ESTALE);
    cr_expect_eq(read_on(&bare_machine, with(job, "SLURM_STEP_ID", "0")), -ESTALE);
    cr_expect_eq(read_on(&bare_machine, with(job, "FLUX_ENCLOSING_ID", "f2")), -ESTALE);
    EXPECT_TEXT(RUN(.environment = with(with(job, "SLURM_JOB_ID", "8"), HIP, "0"))->devices, "0",
                "another job");
}

Test(allocation, a_job_name_cannot_add_fields_to_the_record)
{
    char *const *job = allocated(ENVIRONMENT(HIP "=4", "SLURM_JOB_ID=7/" HIP ":0"));

    EXPECT_TEXT(RUN(.environment = job)->devices, "4", "a job with a slash");
}

Test(allocation, a_malformed_record_is_an_error)
{
    static const char *const records[] = {"4,5",
                                          "1",
                                          "1;",
                                          "1;host=node1",
                                          "1;host=node1;job=;A",
                                          "2;host=node1;job=;A=1",
                                          "2/host:node1/job",
                                          "2/host:node1/job/A",
                                          "2/job/host:node1/A:1",
                                          "3/host:node1/job/A:1"};

    FOR_EACH_ROW (record, records)
        cr_expect_eq(read_on(&bare_machine, with(NULL, ALLOCATION_VARIABLE, *record)), -EINVAL,
                     "%s", *record);
}

Test(allocation, a_later_mask_may_move_only_inside_it_on_every_vendor)
{
    static const char *const rows[][3] = {
        {"5", "5", ""},
        {"4,7", "4,7", ""},
        {"-1", "none", ""},
        {"4,5,6,7", "4,5,6,7", ""},
        {NULL, "4,5,6,7", "outside-allocation"},
        {"0,1", "refused", "outside-allocation"},
        {"3,4", "refused", "outside-allocation"},
    };

    FOR_EACH_VENDOR (vendor) {
        const char *name = vendor_variable(vendor);
        char *const *narrowed = with(allocated(with(NULL, name, "4,5,6,7")), name, "6");

        FOR_EACH_ROW (row, rows) {
            struct process *process = RUN(.vendor = vendor->name, .environment = narrowed,
                                          .set_in_main = &(struct edit){name, (*row)[0], NULL});

            EXPECT_TEXT(process->devices, (*row)[1], vendor->name);
            EXPECT_TEXT(process->codes, (*row)[2], vendor->name);
        }
    }
}

Test(allocation, a_refusal_suggests_the_list_that_was_meant_and_how_to_lift_the_limit)
{
    char *const *job = with(allocated(ENVIRONMENT(HIP "=4,5,6,7")), HIP, "1,3");
    const struct finding *findings = RUN(.environment = job)->numbering.findings;

    expect_mention(findings, FINDING_OUTSIDE_ALLOCATION, "5,7");
    expect_mention(findings, FINDING_OUTSIDE_ALLOCATION, ALLOCATION_VARIABLE);
}

Test(allocation, devices_are_compared_after_both_layers)
{
    static const struct outcome rows[] = {
        {{HIP "=1"}, "5", ""},
        {{ROCR "=5,0", HIP "=0"}, "5", ""},
        {{ROCR "=0,1", HIP "=1"}, "refused", "outside-allocation"},
        {{ROCR "=0", "VISSHIM_MODE=warn"}, "0", "outside-allocation"},
    };

    EXPECT_OUTCOMES(rows, .environment = allocated(ENVIRONMENT(ROCR "=4,5")));
}

Test(allocation, names_against_indices_pass_unchecked)
{
    char *const *job = with(allocated(ENVIRONMENT(HIP "=GPU-1a")), HIP, "3");
    struct process *process = RUN(.environment = job);

    EXPECT_TEXT(process->devices, "3", "an index under a name");
    EXPECT_TEXT(process->codes, "allocation-unchecked", "an index under a name");
}

Test(allocation, a_child_without_a_mask_starts_with_the_allocation_in_its_environment)
{
    static const char *const lost[] = {NULL, "all"};

    FOR_EACH_ROW (value, lost) {
        char *const *child = with(allocated(ENVIRONMENT(HIP "=4,5")), HIP, *value);
        struct process *process = RUN(.environment = child);

        EXPECT_TEXT(environment_get(repaired(child, &bare_machine), HIP), "4,5", *value);
        EXPECT_TEXT(process->devices, "4,5", *value);
        expect_mention(process->numbering.findings, FINDING_OUTSIDE_ALLOCATION, "4,5");
    }
}

Test(allocation, restoring_one_alias_never_overrules_a_narrower_one)
{
    char *const *job = allocated(ENVIRONMENT(HIP "=4,5", CUDA "=4,5"));
    char *const *child = with(with(job, HIP, NULL), CUDA, "5");

    EXPECT_TEXT(RUN(.environment = child, .machine = &amd_machine)->devices, "5", "a child");
}

Test(allocation, a_launchers_alias_is_never_put_back)
{
    char *const *child = with(allocated(ENVIRONMENT(NPU "=2")), NPU, NULL);
    struct process *process = RUN(.vendor = "ascend", .environment = child);

    EXPECT_TEXT(process->devices, "2", "no mask");
    EXPECT_TEXT(process->codes, "outside-allocation", "no mask");
    process = RUN(.vendor = "ascend", .environment = child,
                  .set_in_main = &(struct edit){ASCEND, "2,4", NULL});
    EXPECT_TEXT(process->devices, "refused", "a wider mask");
}

Test(allocation, another_vendors_mask_that_was_put_back_is_no_mistake)
{
    char *const *child = with(allocated(ENVIRONMENT(ROCR "=4")), ROCR, NULL);

    EXPECT_TEXT(RUN(.vendor = "nvidia", .environment = child)->codes, "", "a CUDA program");
}

Test(allocation, a_malformed_record_is_reported_and_limits_nothing)
{
    static const struct outcome rows[] = {
        {{ALLOCATION_VARIABLE "=4,5", HIP "=0"}, "0", "bad-setting"}};

    EXPECT_OUTCOMES(rows, .vendor = "amd");
}

Test(allocation, a_job_is_known_by_its_schedulers_variable)
{
    cr_expect(allocation_in_job(ENVIRONMENT("SLURM_JOB_ID=7")));
    cr_expect_not(allocation_in_job(ENVIRONMENT("SLURM_JOB_ID=", "HOME=/")));
}
