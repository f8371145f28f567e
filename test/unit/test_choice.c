#include "core/choice.h"
#include "process.h"

static struct finding *findings;

static struct chooser chooser_for(const char *vendor, char *const *environment, int count)
{
    findings = NULL;
    return chooser_make(arena, &RUN(.vendor = vendor, .environment = environment)->plan, count,
                        &findings);
}

Test(choice, one_device_is_in_play_until_another_joins_it)
{
    cr_expect_eq(selections_add(CHOICE_NONE, 0), 0);
    cr_expect_eq(selections_add(2, 2), 2);
    cr_expect_eq(selections_add(2, 0), CHOICE_SEVERAL);
    cr_expect_eq(selections_add(CHOICE_SEVERAL, 2), CHOICE_SEVERAL);
}

Test(choice, each_policy_gives_a_worker_and_the_main_thread_their_device)
{
    static const struct {
        const char *policy;
        struct selections selections;
        int worker;
        int main;
    } rows[] = {
        {"auto", {CHOICE_NONE, CHOICE_NONE}, CHOICE_NONE, CHOICE_NONE},
        {"auto", {2, CHOICE_NONE}, 2, CHOICE_NONE},
        {"auto", {CHOICE_SEVERAL, CHOICE_NONE}, CHOICE_SEVERAL, CHOICE_NONE},
        {"1", {CHOICE_NONE, CHOICE_NONE}, 1, 1},
        {"1", {3, CHOICE_NONE}, 1, 1},
        {"9", {CHOICE_NONE, CHOICE_NONE}, 9, 9},
        {"follow", {CHOICE_NONE, CHOICE_NONE}, CHOICE_NONE, CHOICE_NONE},
        {"follow", {2, CHOICE_NONE}, CHOICE_NONE, CHOICE_NONE},
        {"off", {2, CHOICE_NONE}, CHOICE_NONE, CHOICE_NONE},
    };

    FOR_EACH_ROW (row, rows) {
        struct chooser chooser = chooser_for("amd", with(NULL, "VISSHIM_DEVICE", row->policy), 4);

        cr_expect_eq(choose_device(&chooser, row->selections, false), row->worker, "row %td",
                     row - rows);
        cr_expect_eq(choose_device(&chooser, row->selections, true), row->main, "row %td",
                     row - rows);
    }
}

Test(choice, follow_takes_the_main_threads_latest_of_several)
{
    struct chooser chooser = chooser_for("amd", ENVIRONMENT("VISSHIM_DEVICE=follow"), 4);

    cr_expect_eq(choose_device(&chooser, (struct selections){CHOICE_SEVERAL, 3}, false), 3);
}

Test(choice, a_vendors_default_device_counts_only_while_none_is_in_play)
{
    char *const *environment = ENVIRONMENT("ASCEND_DEVICE_ID=3");
    struct chooser ascend = chooser_for("ascend", environment, 4);
    struct selections idle = {CHOICE_NONE, CHOICE_NONE};

    cr_expect_eq(choose_device(&ascend, idle, true), 3);
    cr_expect_eq(choose_device(&ascend, idle, false), 3);
    cr_expect_eq(choose_device(&ascend, (struct selections){1, 1}, false), 1);
    cr_expect_eq(chooser_for("amd", environment, 4).preset, CHOICE_NONE);
}

Test(choice, ranks_wrap_around_and_say_so_unless_only_one_device_shows)
{
    for (int count = 1; count <= 4; count++) {
        for (int rank = 0; rank < 9; rank++) {
            const char *text = text_format(arena, "%d", rank);
            struct chooser chooser = chooser_for(
                "amd", with(ENVIRONMENT("VISSHIM_DEVICE=rank"), "LOCAL_RANK", text), count);

            cr_expect_eq(choose_device(&chooser, (struct selections){0, 0}, false), rank % count);
            EXPECT_TEXT(codes_of(findings), rank >= count && count > 1 ? "shared-device" : "",
                        text);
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
