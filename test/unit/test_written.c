/* A mask that visshim wrote, and what a launcher or a script may do next. */
#include "core/plan/launch.h"
#include "core/record/written.h"
#include "process.h"

static char *const *launched(char *const *inherited, const char *list)
{
    const struct launch_request request = {
        .environment = inherited,
        .machine = &amd_machine,
        .vendor = vendor_find("amd"),
        .list = list,
        .list_source = "LIST",
        .shim_path = SHIM_FILE_NAME,
    };
    struct launch launch;

    cr_assert_eq(launch_make(arena, &request, &launch), 0);
    return launch.environment;
}

static const char *masks_of(char *const *environment)
{
    const char *text = "";

    FOR_EACH_MASK_NAME (name, vendor_find("amd")) {
        const char *value = environment_get(environment, name);

        text = text_append(arena, text, " ", value ? value : "-");
    }
    return text;
}

Test(written, it_gives_way_to_any_narrowing_in_the_process_and_in_a_child)
{
    static const struct {
        char *inherited;
        struct edit change;
        const char *devices;
        const char *masks; /* HIP_, CUDA_ and ROCR_ in a child. */
    } rows[] = {
        {NULL, {"A", "1", NULL}, "4,5,6", "4,5,6 - -"},
        {NULL, {HIP, "6", NULL}, "6", "6 - -"},
        {NULL, {CUDA, "5", NULL}, "5", "- 5 -"},
        {NULL, {CUDA, "4,5,6", NULL}, "4,5,6", "4,5,6 4,5,6 -"},
        {NULL, {CUDA, "", NULL}, "none", NULL},
        {NULL, {ROCR, "5", NULL}, "5", "- - 5"},
        {NULL, {ROCR, "4,5,6", NULL}, "4,5,6", "- - 4,5,6"},
        {NULL, {ROCR, "0,1,2,3,4,5,6,7", NULL}, "4,5,6", "4,5,6 - 0,1,2,3,4,5,6,7"},
        {CUDA "=3,4,5,6", {HIP, "5", NULL}, "5", "5 - -"},
        {"LOCAL_RANK=1", {CUDA, "0,1,2", NULL}, "4,5,6", "4,5,6 0,1,2 -"},
        {"LOCAL_RANK=1", {CUDA, "6,5", NULL}, "6,5", "- 6,5 -"},
        {ROCR "=4,5,6,7", {"A", "1", NULL}, "4,5,6", "0,1,2 - 4,5,6"},
        {ROCR "=4,5,6,7", {HIP, "1", NULL}, "5", "1 - 4,5,6"},
        {ROCR "=4,5,6,7", {CUDA, "1", NULL}, "5", "- 1 4,5,6"},
        {ROCR "=4,5,6,7", {ROCR, "6", NULL}, "6", "- - 6"},
        {ROCR "=4,5,6,7", {ROCR, NULL, NULL}, "4,5,6", "4,5,6 - -"},
    };

    FOR_EACH_ROW (row, rows) {
        char *const *job = launched(ENVIRONMENT(row->inherited), "4-6");
        struct edit change = row->change;
        char *const *child = environment_edit(arena, job, &change);
        const char *subject = text_format(arena, "row %td", row - rows);
        struct process *processes[] = {
            RUN(.environment = job, .machine = &amd_machine, .set_in_main = &change),
            RUN(.environment = child, .machine = &amd_machine),
        };

        FOR_EACH_ROW (process, processes) {
            EXPECT_TEXT((*process)->devices, row->devices, subject);
            EXPECT_TEXT((*process)->codes, "", subject);
        }
        child = repaired(child, &amd_machine);
        if (row->masks)
            EXPECT_TEXT(masks_of(child), row->masks, subject);
        EXPECT_TEXT(entries_of(repaired(child, &amd_machine)), entries_of(child), subject);
    }
}

Test(written, the_allocation_comes_back_when_the_rival_goes)
{
    char *const *narrowed = repaired(with(launched(NULL, "4-6"), CUDA, "6"), &amd_machine);
    char *const *again = repaired(with(narrowed, CUDA, NULL), &amd_machine);

    EXPECT_TEXT(masks_of(again), "4,5,6 - -", "a child");
    EXPECT_TEXT(RUN(.environment = again, .machine = &amd_machine)->codes, "outside-allocation",
                "a child");
    EXPECT_TEXT(masks_of(repaired(with(again, CUDA, "5"), &amd_machine)), "- 5 -", "a new rival");
}

Test(written, it_gives_way_to_the_lower_mask_of_a_job_that_inherits_it)
{
    static const char *const lists[] = {"0", "4,6", "none"};

    FOR_EACH_ROW (list, lists) {
        char *const *job = with(with(launched(NULL, *list), "SLURM_JOB_ID", "7"), ROCR, "0,1");
        struct process *process = RUN(.environment = job, .machine = &amd_machine);

        EXPECT_TEXT(process->devices, "0,1", *list);
        EXPECT_TEXT(process->codes, "", *list);
    }
}

Test(written, a_removal_is_reported_only_while_the_restored_mask_is_in_force)
{
    char *const *restored = repaired(with(launched(NULL, "2,3"), HIP, NULL), &amd_machine);
    char *const *narrowed = repaired(with(restored, HIP, "2"), &amd_machine);
    struct edit lower = {ROCR, "2,3", NULL};
    struct edit again = {HIP, "2,3", NULL};

    EXPECT_TEXT(RUN(.environment = restored, .machine = &amd_machine)->codes, "outside-allocation",
                "as restored");
    EXPECT_TEXT(RUN(.environment = restored, .machine = &amd_machine, .set_in_main = &lower)->codes,
                "", "under the program's own lower mask");
    EXPECT_TEXT(RUN(.environment = narrowed, .machine = &amd_machine, .set_in_main = &again)->codes,
                "", "narrowed and widened again");
}

Test(written, a_damaged_or_void_note_changes_no_device)
{
    static const char *const notes[] = {
        "",
        "1",
        "1/",
        "1/:::::::::",
        "\033[2J%0",
        "2/" HIP ":launched:4::amd",
        "1/" HIP ":launched:5::amd",
        "1/" HIP ":unheard-of:4::amd",
        "1/" HIP ":launched:4::acme",
        "1/" HIP ":launched:4::ascend",
        "1/PATH:launched:::amd",
    };
    char *const *masks = ENVIRONMENT(HIP "=4", CUDA "=5");

    FOR_EACH_ROW (note, notes)
        EXPECT_TEXT(RUN(.environment = with(masks, WRITTEN_VARIABLE, *note))->devices, "4", *note);
    EXPECT_TEXT(
        RUN(.environment = with(masks, WRITTEN_VARIABLE, "1/" HIP ":launched:4::amd"))->devices,
        "5", "a sound note");
}
