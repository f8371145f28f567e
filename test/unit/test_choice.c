#include "core/bind/choice.h"
#include "process.h"

static struct finding *findings;

static struct chooser chooser_for(const char *vendor, char *const *environment, int count)
{
    findings = NULL;
    return chooser_make(arena, &RUN(.vendor = vendor, .environment = environment)->plan, count,
                        &findings);
}

Test(choice, the_preset_comes_from_the_setting_or_from_the_vendors_own_variable)
{
    static const struct {
        const char *vendor;
        char *variable;
        int preset;
    } rows[] = {
        {"amd", "VISSHIM_DEVICE=auto", CHOICE_NONE},
        {"amd", "VISSHIM_DEVICE=follow", CHOICE_NONE},
        {"amd", "VISSHIM_DEVICE=1", 1},
        {"amd", "VISSHIM_DEVICE=9", 9},
        {"amd", "ASCEND_DEVICE_ID=3", CHOICE_NONE},
        {"ascend", "ASCEND_DEVICE_ID=3", 3},
    };

    FOR_EACH_ROW (row, rows)
        cr_expect_eq(chooser_for(row->vendor, ENVIRONMENT(row->variable), 4).preset, row->preset,
                     "%s", row->variable);
}

Test(choice, ranks_wrap_around_and_say_so_where_no_mask_is_set)
{
    for (int count = 1; count <= 4; count++) {
        for (int rank = 0; rank < 9; rank++) {
            const char *text = text_format(arena, "%d", rank);
            struct chooser chooser = chooser_for(
                "amd", with(ENVIRONMENT("VISSHIM_DEVICE=rank"), "LOCAL_RANK", text), count);

            cr_expect_eq(chooser.preset, rank % count);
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
