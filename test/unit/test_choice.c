#include "core/bind/choice.h"
#include "process.h"

static struct finding *findings;

static struct chooser chooser_for(const char *vendor, char *const *environment, int count)
{
    findings = NULL;
    return chooser_make(arena, &RUN(.vendor = vendor, .environment = environment)->plan, count,
                        &findings);
}

static int device_of(const struct chooser *chooser, int by_main, enum thread_kind kind)
{
    struct selections selections = {
        .by_main = by_main,
        .by_workers = CHOICE_NONE,
        .main_latest = by_main == CHOICE_SEVERAL ? 3 : by_main,
    };

    return choose_device(chooser, &selections, kind, false).logical;
}

Test(choice, a_thread_that_goes_back_has_only_visited)
{
    static const struct {
        const char *selected;
        int device;
    } rows[] = {
        {"", CHOICE_NONE},
        {"1", 1},
        {"11", 1},
        {"10", CHOICE_NONE},
        {"120", CHOICE_NONE},
        {"102", 2},
        {"101", 1},
        {"121", 1},
        {"12", CHOICE_SEVERAL},
        {"0", 0},
        {"01", CHOICE_SEVERAL},
        {"01230", 0},
    };

    FOR_EACH_ROW (row, rows) {
        struct selection selection = selection_start(0);

        for (const char *step = row->selected; *step; step++)
            selection = *step - '0' == selection.current ? selection_stay(selection)
                                                         : selection_move(selection, *step - '0');
        cr_expect_eq(selection_device(selection), row->device, "%s", row->selected);
    }
}

Test(choice, each_policy_gives_a_worker_and_the_main_thread_their_device)
{
    static const struct {
        const char *policy;
        int by_main;
        int worker;
        int main;
    } rows[] = {
        {"auto", CHOICE_NONE, CHOICE_NONE, CHOICE_NONE},
        {"auto", 2, 2, CHOICE_NONE},
        {"auto", CHOICE_SEVERAL, CHOICE_SEVERAL, CHOICE_NONE},
        {"1", CHOICE_NONE, 1, 1},
        {"1", 3, 1, 1},
        {"9", CHOICE_NONE, 9, 9},
        {"follow", CHOICE_NONE, CHOICE_NONE, CHOICE_NONE},
        {"follow", CHOICE_SEVERAL, 3, CHOICE_NONE},
        {"off", 2, CHOICE_NONE, CHOICE_NONE},
    };

    FOR_EACH_ROW (row, rows) {
        struct chooser chooser = chooser_for("amd", with(NULL, "VISSHIM_DEVICE", row->policy), 4);

        cr_expect_eq(device_of(&chooser, row->by_main, THREAD_WORKER), row->worker, "row %td",
                     row - rows);
        cr_expect_eq(device_of(&chooser, row->by_main, THREAD_MAIN), row->main, "row %td",
                     row - rows);
    }
}

Test(choice, a_vendors_default_device_counts_only_while_none_is_selected)
{
    char *const *environment = ENVIRONMENT("ASCEND_DEVICE_ID=3");
    struct chooser ascend = chooser_for("ascend", environment, 4);

    cr_expect_eq(device_of(&ascend, CHOICE_NONE, THREAD_MAIN), 3);
    cr_expect_eq(device_of(&ascend, CHOICE_NONE, THREAD_WORKER), 3);
    cr_expect_eq(device_of(&ascend, 1, THREAD_WORKER), 1);
    cr_expect_eq(chooser_for("amd", environment, 4).preset, CHOICE_NONE);
}

Test(choice, ranks_wrap_around_and_say_so_where_no_mask_is_set)
{
    for (int count = 1; count <= 4; count++) {
        for (int rank = 0; rank < 9; rank++) {
            const char *text = text_format(arena, "%d", rank);
            struct chooser chooser = chooser_for(
                "amd", with(ENVIRONMENT("VISSHIM_DEVICE=rank"), "LOCAL_RANK", text), count);

            cr_expect_eq(device_of(&chooser, 0, THREAD_WORKER), rank % count);
            EXPECT_TEXT(codes_of(findings), rank >= count ? "shared-device" : "", text);
        }
    }
}

Test(choice, a_rank_with_no_device_to_share_gets_none)
{
    char *const *environment = ENVIRONMENT("VISSHIM_DEVICE=rank", "LOCAL_RANK=1");

    cr_expect_eq(chooser_for("amd", environment, 0).preset, CHOICE_NONE);
}

Test(choice, a_list_in_the_default_device_variable_is_sent_to_the_mask)
{
    cr_expect_eq(chooser_for("ascend", ENVIRONMENT("ASCEND_DEVICE_ID=4,6"), 8).preset, CHOICE_NONE);
    expect_mention(findings, FINDING_BAD_SETTING, ASCEND);
}
