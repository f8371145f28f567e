/* What a launch writes, records and refuses. */
#include "core/plan/launch.h"
#include "core/record/allocation.h"
#include "support.h"

#define TOPS "TOPS_VISIBLE_DEVICES"
#define HELD ALLOCATION_VARIABLE "=1;host=node1;job=;" TOPS "=4,5"
#define SHIM "/lib/" SHIM_FILE_NAME

static struct launch launch_of(const char *vendor, char *const *environment, const char *list)
{
    const struct launch_request request = {
        .environment = environment,
        .machine = &bare_machine,
        .vendor = vendor_find(vendor),
        .list = list,
        .list_source = "LIST",
        .shim_path = SHIM,
    };
    struct launch launch;

    cr_assert_eq(launch_make(arena, &request, &launch), 0);
    return launch;
}

Test(launch, a_list_is_held_to_what_was_given)
{
    static const struct {
        char *environment[ROW_VARIABLES];
        const char *list;
        const char *mask; /* NULL if it is refused. */
        const char *codes;
    } rows[] = {
        {{NULL}, "4-5", "4,5", ""},
        {{TOPS "=4-5"}, NULL, "4,5", ""},
        {{NULL}, "4,x", NULL, "mask-invalid"},
        {{NULL}, "4,4", "4", "mask-duplicate"},
        {{"VISSHIM_MODE=strict"}, "4,4", NULL, "mask-duplicate"},
        {{"VISSHIM_MODE=strict"}, "4-5", "4,5", ""},
        {{TOPS "=4,5"}, "0", "0", "mask-widened"},
        {{TOPS "=4,5", "VISSHIM_MODE=strict"}, "0", NULL, "mask-widened"},
        {{TOPS "=-1"}, "3", "3", ""},
        {{TOPS "=-1", "SLURM_JOB_ID=7"}, "3", "3", "mask-widened"},
        {{TOPS "=-1", "FLUX_JOB_ID=7"}, "3", NULL, "outside-allocation"},
        {{TOPS "=4,5", "SLURM_JOB_ID=7"}, "0", "0", "mask-widened"},
        {{TOPS "=4,5", "SLURM_JOB_ID=7", "SLURM_GPUS_ON_NODE=2"}, "0", NULL, "outside-allocation"},
        {{TOPS "=4", "SLURM_JOB_ID=7", "SLURM_GPUS_ON_NODE=2"}, "5", "5", "mask-widened"},
        {{TOPS "=4,5", "PBS_JOBID=7"}, "0", NULL, "outside-allocation"},
        {{HELD}, "5", "5", ""},
        {{HELD}, "3", NULL, "outside-allocation"},
        {{HELD, TOPS "=3"}, NULL, NULL, "outside-allocation"},
        {{HELD}, "1", "5", "mask-relative"},
        {{HELD, TOPS "=1,0"}, NULL, "5,4", "mask-relative"},
        {{HELD, "VISSHIM_MASKS=physical"}, "1", NULL, "outside-allocation"},
        {{HELD, "VISSHIM_MASKS=relative"}, "1", "1", ""},
        {{HELD}, "all", "4,5", "outside-allocation"},
        {{HELD}, "GPU-1a", "GPU-1a", "allocation-unchecked"},
        {{HELD, "VISSHIM_MODE=warn"}, "0", "0", "outside-allocation"},
    };

    FOR_EACH_ROW (row, rows) {
        struct launch launch = launch_of("enflame", row->environment, row->list);
        const char *subject = text_format(arena, "row %td", row - rows);
        bool refused = findings_refuse(launch.findings);

        EXPECT_TEXT(refused ? NULL : environment_get(launch.environment, TOPS), row->mask, subject);
        EXPECT_TEXT(codes_of(launch.findings), row->codes, subject);
    }
}

Test(launch, a_fix_names_the_list_as_the_caller_does)
{
    expect_mention(launch_of("enflame", ENVIRONMENT(HELD), "1").findings, FINDING_MASK_RELATIVE,
                   "; LIST 5 ");
    expect_mention(launch_of("ascend", NULL, "6,4").findings, FINDING_MASK_ORDER, "; LIST 4,6");
}

Test(launch, a_nested_launch_keeps_the_outer_limit_and_adds_its_own_devices)
{
    char *const *narrowed = launch_of("enflame", ENVIRONMENT(HELD), "5").environment;
    char *const *whole = launch_of("enflame", ENVIRONMENT(HELD), "4,5").environment;

    EXPECT_TEXT(environment_get(narrowed, ALLOCATION_VARIABLE),
                "2/host:node1/job/" TOPS ":4,5/inner/" TOPS ":5", "a narrower launch");
    EXPECT_TEXT(environment_get(whole, ALLOCATION_VARIABLE), entry_value(HELD, ALLOCATION_VARIABLE),
                "the same devices");
    EXPECT_TEXT(entries_of(launch_of("enflame", narrowed, NULL).environment), entries_of(narrowed),
                "launching again");
}

Test(launch, launching_again_changes_nothing_on_any_vendor)
{
    FOR_EACH_VENDOR (vendor) {
        char *const *inherited = ENVIRONMENT("LD_PRELOAD=a.so /old/" SHIM_FILE_NAME);
        char *const *once = launch_of(vendor->name, inherited, "4,6").environment;

        EXPECT_TEXT(environment_get(once, "LD_PRELOAD"), "a.so:" SHIM, vendor->name);
        EXPECT_TEXT(entries_of(launch_of(vendor->name, once, NULL).environment), entries_of(once),
                    vendor->name);
    }
}
