#include "core/plan/settings.h"
#include "support.h"

static struct finding *findings;

static struct settings read_settings(char *const *environment)
{
    findings = NULL;
    return settings_read(arena, environment, &findings);
}

static bool are_defaults(struct settings settings)
{
    return settings.mode == MODE_ENFORCE && settings.device == DEVICE_AUTO &&
           !settings.always_renumber && settings.log == LOG_WARN && !settings.logger.file &&
           !settings.vendor;
}

Test(settings, an_empty_environment_gives_the_defaults)
{
    cr_expect(are_defaults(read_settings(NULL)));
    cr_expect_null(findings);
}

Test(settings, every_word_is_read_in_any_case_and_between_blanks)
{
    static const struct {
        char *entry;
        struct settings settings;
    } rows[] = {
        {"VISSHIM_MODE=enforce", {.mode = MODE_ENFORCE}},
        {"VISSHIM_MODE=STRICT", {.mode = MODE_STRICT}},
        {"VISSHIM_MODE= warn ", {.mode = MODE_WARN}},
        {"VISSHIM_MODE=Off\r", {.mode = MODE_OFF}},
        {"VISSHIM_DEVICE=AUTO", {.device = DEVICE_AUTO}},
        {"VISSHIM_DEVICE=Follow", {.device = DEVICE_FOLLOW}},
        {"VISSHIM_DEVICE=off", {.device = DEVICE_OFF}},
        {"VISSHIM_DEVICE=0", {.device = DEVICE_INDEX}},
        {"VISSHIM_DEVICE= 12 ", {.device = DEVICE_INDEX, .device_number = 12}},
        {"VISSHIM_RENUMBER=auto", {.always_renumber = false}},
        {"VISSHIM_RENUMBER=Always", {.always_renumber = true}},
        {"VISSHIM_LOG=warn", {.log = LOG_WARN}},
        {"VISSHIM_LOG=Quiet", {.log = LOG_QUIET}},
        {"VISSHIM_LOG=INFO", {.log = LOG_INFO}},
        {"VISSHIM_LOG=\tdebug", {.log = LOG_DEBUG}},
    };

    FOR_EACH_ROW (row, rows) {
        struct settings read = read_settings(ENVIRONMENT(row->entry));
        const struct settings *expected = &row->settings;

        cr_expect(!findings && read.mode == expected->mode && read.device == expected->device &&
                      read.device_number == expected->device_number &&
                      read.always_renumber == expected->always_renumber &&
                      read.log == expected->log,
                  "%s", row->entry);
        cr_expect_eq(settings_mode(ENVIRONMENT(row->entry)), expected->mode, "%s", row->entry);
    }
}

Test(settings, a_missing_rank_is_noted_but_is_no_fault_yet)
{
    struct settings read = read_settings(ENVIRONMENT("VISSHIM_DEVICE=rank"));

    cr_expect(read.lacks_rank && read.device == DEVICE_AUTO && !findings);
}

Test(settings, a_bad_value_keeps_the_default_and_is_reported_with_a_valid_one)
{
    static const char *const rows[][3] = {
        {"VISSHIM_MODE", "strikt", "strict"},      {"VISSHIM_MODE", "1", "enforce"},
        {"VISSHIM_DEVICE", "-1", "auto"},          {"VISSHIM_DEVICE", "1,2", "follow"},
        {"VISSHIM_DEVICE", "99999999999", "auto"}, {"VISSHIM_RENUMBER", "yes", "always"},
        {"VISSHIM_LOG", "verbose", "debug"},
    };

    FOR_EACH_ROW (row, rows) {
        char *const *environment = with(NULL, (*row)[0], (*row)[1]);

        cr_expect(are_defaults(read_settings(environment)), "%s", *environment);
        cr_expect(are_defaults(settings_read(arena, environment, NULL)), "%s", *environment);
        EXPECT_TEXT(codes_of(findings), "bad-setting", *environment);
        for (int column = 0; column < 3; column++)
            expect_mention(findings, FINDING_BAD_SETTING, (*row)[column]);
    }
}

Test(settings, the_log_file_is_kept_as_a_pattern_in_its_own_case)
{
    static const char *const typed[] = {"/Logs/%h.%p", " /Logs/%h.%p\r", "\"/Logs/%h.%p\""};

    FOR_EACH_ROW (path, typed)
        EXPECT_TEXT(read_settings(with(NULL, "VISSHIM_LOG_FILE", *path)).logger.file, typed[0],
                    *path);
}

Test(settings, a_vendor_outside_the_registry_is_the_unknown_one)
{
    cr_expect_eq(read_settings(ENVIRONMENT("VISSHIM_VENDOR= Hygon")).vendor, vendor_find("hygon"));

    struct settings settings = read_settings(ENVIRONMENT("VISSHIM_VENDOR=acme"));
    cr_expect_eq(settings.vendor, &unknown_vendor);
    EXPECT_TEXT(settings.vendor_name, "acme", "the name");
}

Test(settings, the_innermost_launcher_gives_the_rank)
{
    static const char *const outermost_first[] = {
        "SLURM_LOCALID",
        "JSM_NAMESPACE_LOCAL_RANK",
        "FLUX_TASK_LOCAL_ID",
        "PMI_LOCAL_RANK",
        "PALS_LOCAL_RANKID",
        "MVP_COMM_WORLD_LOCAL_RANK",
        "MV2_COMM_WORLD_LOCAL_RANK",
        "MPI_LOCALRANKID",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "LOCAL_RANK",
    };
    char *const *environment = with(NULL, "VISSHIM_DEVICE", "rank");

    for (int rank = 0; rank < (int)LENGTH(outermost_first); rank++) {
        environment = with(environment, outermost_first[rank], text_format(arena, "%d", rank));
        struct settings settings = read_settings(environment);

        cr_expect(settings.device == DEVICE_RANK && settings.device_number == rank && !findings);
        EXPECT_TEXT(settings.rank_variable, outermost_first[rank], "the rank's variable");
    }
}

Test(settings, a_rank_that_is_no_number_is_a_bad_setting)
{
    cr_expect(are_defaults(read_settings(ENVIRONMENT("VISSHIM_DEVICE=rank", "LOCAL_RANK=x"))));
    EXPECT_TEXT(codes_of(findings), "bad-setting", "LOCAL_RANK=x");
}

Test(settings, a_misspelt_name_is_reported_with_the_right_one)
{
    cr_expect(are_defaults(read_settings(ENVIRONMENT("VISSHIM_DEVICES=1"))));
    expect_mention(findings, FINDING_BAD_SETTING, "rename it to VISSHIM_DEVICE");
}

Test(settings, a_blank_value_is_as_good_as_none)
{
    cr_expect(are_defaults(read_settings(ENVIRONMENT("VISSHIM_MODE=", "VISSHIM_LOG_FILE= \r"))));
    cr_expect_null(findings);
}
