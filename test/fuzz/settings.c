/* Input: an environment, one entry a line. */
#include "core/plan/settings.h"

#include <ctype.h>

#include "fuzz.h"

static const char *const word_settings[] = {"VISSHIM_MODE", "VISSHIM_DEVICE", "VISSHIM_RENUMBER",
                                            "VISSHIM_LOG", "VISSHIM_VENDOR"};

static void check_same(const struct settings *expected, char *const *environment)
{
    struct settings got = settings_read(arena, environment, NULL);

    REQUIRE(got.mode == expected->mode && got.log == expected->log);
    REQUIRE(got.device == expected->device && got.device_number == expected->device_number);
    REQUIRE(got.always_renumber == expected->always_renumber && got.vendor == expected->vendor);
}

/* The same settings in capitals, in quotes, and from a file with Windows line endings. */
static char *const *retyped(char *const *environment)
{
    FOR_EACH (name, word_settings) {
        const char *value = environment_get(environment, *name);
        char *typed = (char *)text_join(arena, " \"", value ? value : "", "\"\r");

        for (char *c = typed; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        environment = with(environment, *name, typed);
    }
    return environment;
}

void fuzz(char *bytes, size_t size)
{
    char *const *environment = lines_of(bytes, size);
    struct finding *findings = NULL;
    struct settings settings = settings_read(arena, environment, &findings);
    const char *mode = environment_get(environment, "VISSHIM_MODE");

    check_findings(findings);
    REQUIRE(!findings_refuse(findings));
    REQUIRE(settings.mode == settings_mode(environment_masks(arena, environment)));
    REQUIRE(settings.mode != MODE_ENFORCE || !mode || text_equal_loosely(mode, "") ||
            text_equal_loosely(mode, "enforce") || findings_find(findings, FINDING_BAD_SETTING));
    REQUIRE(settings.device_number >= 0);
    REQUIRE((settings.device == DEVICE_RANK) == (settings.rank_variable != NULL));
    REQUIRE(!settings.logger.file || *settings.logger.file);
    check_same(&settings, environment);
    check_same(&settings, retyped(environment));
}
