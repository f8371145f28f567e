/* A mask that visshim wrote, and what a launcher or a script may do next. */
#include "core/plan/launch.h"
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

        text = text_join(arena, text, *text ? " " : "", value ? value : "-");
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
        {NULL, {"A", "1", NULL}, "4,5,6", "- 4,5,6 -"},
        {NULL, {HIP, "6", NULL}, "6", "6 - -"},
        {NULL, {HIP, "4,5,6", NULL}, "4,5,6", "4,5,6 4,5,6 -"},
        {NULL, {HIP, "", NULL}, "none", NULL},
        {NULL, {CUDA, "5", NULL}, "5", "- 5 -"},
        {NULL, {ROCR, "5", NULL}, "5", "- - 5"},
        {NULL, {ROCR, "4,5,6", NULL}, "4,5,6", "- - 4,5,6"},
        {NULL, {ROCR, "0,1,2,3,4,5,6,7", NULL}, "4,5,6", "- 4,5,6 0,1,2,3,4,5,6,7"},
        {HIP "=3,4,5,6", {CUDA, "5", NULL}, "5", "- 5 -"},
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

Test(written, it_comes_back_when_its_rival_goes)
{
    char *const *narrowed = repaired(with(launched(NULL, "4-6"), HIP, "6"), &amd_machine);
    char *const *again = with(narrowed, HIP, NULL);

    EXPECT_TEXT(masks_of(repaired(again, &amd_machine)), "- 4,5,6 -", "a child");
    EXPECT_TEXT(RUN(.environment = again, .machine = &amd_machine)->codes, "", "a child");
}

Test(written, a_damaged_note_changes_no_device)
{
    static const char *const notes[] = {"",          ":",           "amd",     "amd:::4",
                                        "acme:0::4", "ascend:0::4", "amd:0::5"};

    FOR_EACH_ROW (note, notes) {
        char *const *environment = with(ENVIRONMENT(HIP "=4"), "VISSHIM_WRITTEN_" HIP, *note);

        EXPECT_TEXT(RUN(.environment = environment)->devices, "4", *note);
    }
}
