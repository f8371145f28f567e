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

static const char *name_another_node(struct arena *memory)
{
    (void)memory;
    return "node10";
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
        {"0,1", "4,5", "mask-relative"},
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

    job = with(job, "VISSHIM_MASKS", "physical");

    const struct finding *findings = RUN(.environment = job)->numbering.findings;

    expect_mention(findings, FINDING_OUTSIDE_ALLOCATION, "5,7");
    expect_mention(findings, FINDING_OUTSIDE_ALLOCATION, ALLOCATION_VARIABLE);
}

Test(allocation, devices_are_compared_after_both_layers)
{
    static const struct outcome rows[] = {
        {{HIP "=1"}, "5", ""},
        {{ROCR "=5,0", HIP "=0"}, "5", ""},
        {{ROCR "=0,1", HIP "=1"}, "5", "mask-relative"},
        {{ROCR "=2,3", HIP "=1"}, "refused", "outside-allocation"},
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

/* A process in the allocation @p given that sets @p entry, a `NAME=value`. */
static struct process *setting(char *const *given, const char *entry, const struct machine *machine)
{
    const char *name = entry_name(arena, entry);
    struct process *process = arena_alloc(arena, sizeof *process);

    *process = (struct process){.environment = allocated(given), .machine = machine};
    edits_set(arena, &process->set_in_main, name, entry_value(entry, name));
    return process_run(process);
}

Test(allocation, auto_counts_a_mask_within_it_where_no_number_can_be_read_both_ways)
{
    static const struct {
        char *given[ROW_VARIABLES];
        const char *entry;
        const char *devices;
        const char *codes;
    } rows[] = {
        {{HIP "=3"}, HIP "=0", "3", "mask-relative"},
        {{HIP "=3"}, HIP "=3", "3", ""},
        {{HIP "=3"}, HIP "=0,1", "refused", "outside-allocation"},
        {{HIP "=4,6"}, HIP "=1", "6", "mask-relative"},
        {{HIP "=4,6"}, HIP "=1,0", "6,4", "mask-relative"},
        {{HIP "=4,6"}, HIP "=0-1", "4,6", "mask-relative mask-spelling"},
        {{HIP "=4,6"}, HIP "=0,6", "refused", "outside-allocation"},
        {{HIP "=4,6"}, HIP "=5", "refused", "outside-allocation"},
        {{HIP "=0,5"}, HIP "=1", "5", "mask-relative"},
        {{HIP "=0,5"}, HIP "=0", "0", ""},
        {{HIP "=5,0"}, HIP "=1", "refused", "outside-allocation"},
        {{HIP "=1,2"}, HIP "=0", "refused", "outside-allocation"},
        {{HIP "=2,1"}, HIP "=0", "2", "mask-relative"},
        {{HIP "=3", "VISSHIM_MODE=strict"}, HIP "=0", "3", "mask-relative"},
        {{HIP "=3", "VISSHIM_MODE=warn"}, HIP "=0", "0", "outside-allocation"},
        {{HIP "=3", "VISSHIM_MASKS=physical"}, HIP "=0", "refused", "outside-allocation"},
        {{CUDA "=4,6"}, HIP "=1", "6", "mask-relative"},
        {{ROCR "=4,6"}, ROCR "=1", "6", "mask-relative"},
        {{ROCR "=4,6"}, HIP "=1", "6", ""},
        {{ROCR "=2,3", CUDA "=2,3"}, ROCR "=0", "2", "mask-relative"},
        {{HIP "=3"}, ROCR "=0", "3", "mask-relative"},
        {{HIP "=1"}, ROCR "=0,1", "1", ""},
        {{ROCR "=4,5,6,7", HIP "=2,3"}, HIP "=0", "6", "mask-relative"},
        {{ROCR "=4,5,6,7", HIP "=1,2"}, HIP "=0", "refused", "outside-allocation"},
    };

    FOR_EACH_ROW (row, rows) {
        struct process *process = setting(row->given, row->entry, NULL);
        const char *subject = text_join(arena, entries_of(row->given), ", then ", row->entry);

        EXPECT_TEXT(process->devices, row->devices, subject);
        EXPECT_TEXT(process->codes, row->codes, subject);
    }
}

Test(allocation, a_uuid_is_compared_as_the_device_that_it_names)
{
    static const char *const uuids[] = {"GPU-a0", "GPU-b1", "GPU-c2", "GPU-c3", NULL};
    static const char *const rows[][4] = {
        /* The allocation, the mask, what the runtime is to read, and the findings. */
        {"1,2", "GPU-b1", "GPU-b1", ""},
        {"1,2", "GPU-B", "GPU-B", ""},
        {"1,2", "GPU-a0", "-1", "outside-allocation"},
        {"1,2", "GPU-b1,GPU-c3", "-1", "outside-allocation"},
        {"GPU-c2,GPU-c3", "3", "3", ""},
        {"GPU-c2,GPU-c3", "1", "GPU-c3", "mask-relative"},
        {"GPU-b1,GPU-c2", "0", "-1", "outside-allocation"},
        {"GPU-b1", "2", "-1", "outside-allocation"},
    };
    struct machine machine = bare_machine;

    machine.device_uuids = uuids;
    FOR_EACH_ROW (row, rows) {
        const char *entry = text_join(arena, HIP "=", (*row)[1], "");
        struct process *process = setting(with(NULL, HIP, (*row)[0]), entry, &machine);

        EXPECT_TEXT(environment_get(process->view, HIP), (*row)[2], entry);
        EXPECT_TEXT(codes_of(process->plan.findings), (*row)[3], entry);
    }
}

Test(allocation, a_job_that_sees_more_than_its_scheduler_states_is_reported)
{
    static const struct outcome rows[] = {
        {{"SLURM_GPUS_ON_NODE=1"}, "0,1,2,3,4,5,6,7", "grant-exceeded"},
        {{"SLURM_GPUS_ON_NODE=1", HIP "=0,1"}, "0,1", "grant-exceeded"},
        {{"SLURM_GPUS_ON_NODE=1", HIP "=0,1", "VISSHIM_MODE=strict"}, "refused", "grant-exceeded"},
        {{"SLURM_GPUS_ON_NODE=2", HIP "=0,1"}, "0,1", ""},
        {{"SLURM_GPUS_ON_NODE=8"}, "0,1,2,3,4,5,6,7", ""},
        {{"SLURM_GPUS_ON_NODE=two", HIP "=0,1,2"}, "0,1,2", ""},
        {{"SLURM_GPUS_ON_NODE=2", "SLURM_JOB_GPUS=5", HIP "=0,1"}, "0,1", ""},
        {{"SLURM_JOB_GPUS=6,7", HIP "=0,1"}, "0,1", ""},
        {{"SLURM_JOB_GPUS=6,7", "SLURM_STEP_GPUS=7", HIP "=0,1"}, "0,1", "grant-exceeded"},
        {{"CUDA_VISIBLE_DEVICES_ORIG=5", HIP "=0,1"}, "0,1", "grant-exceeded"},
        {{"SLURM_JOB_ID=7"}, "0,1,2,3,4,5,6,7", ""},
        {{"PBS_JOBID=7"}, "0,1,2,3,4,5,6,7", ""},
    };

    EXPECT_OUTCOMES(rows, .vendor = "amd");
    EXPECT_TEXT(RUN(.environment = ENVIRONMENT("SLURM_GPUS_ON_NODE=1", HIP "=4"),
                    .set_in_main = &(struct edit){HIP, "0,1", NULL})
                    ->codes,
                "mask-widened", "one cause");
}

Test(allocation, a_device_that_does_not_exist_widens_nothing_even_below_the_starting_mask)
{
    EXPECT_TEXT(
        RUN(.environment = ENVIRONMENT(HIP "=1,9"), .set_in_main = &(struct edit){HIP, "1,8", NULL})
            ->codes,
        "mask-out-of-range", "1,8");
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
