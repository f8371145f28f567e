#include "core/plan/settings.h"

#include <string.h>

#include "core/plan/rank.h"
#include "util/keywords.h"

static const char setting_names[][24] = {
    "VISSHIM_MODE",          "VISSHIM_DEVICE",     "VISSHIM_RENUMBER", "VISSHIM_LOG",
    "VISSHIM_LOG_FILE",      "VISSHIM_LOG_FORMAT", "VISSHIM_RECORD",   "VISSHIM_VENDOR",
    "VISSHIM_MASKS",         "VISSHIM_REFUSAL",    "VISSHIM_EXPECT",   "VISSHIM_WAIT",
    "VISSHIM_RANKS_PER_GPU", "VISSHIM_LOCK_DIR",
};

struct settings_source {
    struct arena *arena;
    char *const *environment;
    struct finding **findings;
};

/* NULL if the setting is unset or empty. Job templates often leave a setting empty. */
static const char *get_setting(char *const *environment, const char *name)
{
    const char *typed = environment_get(environment, name);

    return typed && !text_equal_loosely(typed, "") ? typed : NULL;
}

/* Adds `bad-setting`: "NAME is not @p expected, so visshim uses @p fallback". */
static void report_value(const struct settings_source *source, const char *name,
                         const char *expected, const char *fallback, const char *suggestion)
{
    struct arena *arena = source->arena;
    const char *typed = text_assignment(arena, name, environment_get(source->environment, name));
    const char *message =
        text_format(arena, "%s is not %s, so visshim uses %s", typed, expected, fallback);

    findings_append(arena, source->findings,
                    &(struct finding){FINDING_BAD_SETTING, name, message,
                                      .fix = fix_set(arena, name, suggestion)});
}

/* The index of the setting's value in @p keywords. @p other is what else is valid: "an index". */
static int read_keyword(const struct settings_source *source, const char *name,
                        const char *keywords, const char *other)
{
    struct arena *arena = source->arena;
    const char *typed = get_setting(source->environment, name);
    int position = typed ? keywords_find(keywords, typed) : 0;

    if (position >= 0)
        return position;

    const char *fallback = keywords_at(arena, keywords, 0);
    const char *nearest = keywords_nearest(arena, keywords, typed);
    report_value(source, name, text_append(arena, other, ", ", keywords_describe(arena, keywords)),
                 fallback, nearest ? nearest : fallback);
    return 0;
}

static void read_rank(const struct settings_source *source, struct settings *settings)
{
    struct arena *arena = source->arena;
    const struct launcher *launcher = launcher_find(source->environment);

    settings->device = DEVICE_AUTO;
    settings->lacks_rank = !launcher;
    if (!launcher)
        return;

    const char *name = launcher->rank_variable;
    const char *typed = environment_get(source->environment, name);

    if (text_to_index(typed) < 0) {
        findings_add(arena, source->findings, FINDING_BAD_SETTING,
                     text_join(arena, "VISSHIM_DEVICE=\"rank\" needs a local rank, but ",
                               text_assignment(arena, name, typed),
                               " is not a number, so the setting has no effect"),
                     text_format(arena, "set %s to the number of each process on its node", name));
        return;
    }
    settings->device = DEVICE_RANK;
    settings->device_number = text_to_index(typed);
    settings->rank_variable = name;
}

static int read_ranks_per_device(const struct settings_source *source)
{
    const char *name = "VISSHIM_RANKS_PER_GPU";
    const char *typed = get_setting(source->environment, name);
    int count = typed ? text_to_index(typed) : 1;

    if (count > 0)
        return count;
    report_value(source, name, "a number above 0", "1", "1");
    return 1;
}

static void read_device(const struct settings_source *source, struct settings *settings)
{
    const char *typed = get_setting(source->environment, "VISSHIM_DEVICE");
    int logical = typed ? text_to_index(typed) : -1;

    if (logical >= 0) {
        settings->device = DEVICE_INDEX;
        settings->device_number = logical;
        return;
    }
    settings->device = read_keyword(source, "VISSHIM_DEVICE", DEVICE_KEYWORDS, "an index");
    if (settings->device == DEVICE_RANK)
        read_rank(source, settings);
}

static const char *read_path(const struct settings_source *source, const char *name)
{
    const char *path = get_setting(source->environment, name);

    if (!path)
        return NULL;
    while (is_blank(*path))
        path++;

    size_t length = strlen(path);
    while (is_blank(path[length - 1]))
        length--;
    if (length > 2 && (*path == '"' || *path == '\'') && path[length - 1] == *path)
        return text_copy(source->arena, path + 1, length - 2);
    return text_copy(source->arena, path, length);
}

static void check_misspelt_name(const struct settings_source *source, const char *entry)
{
    struct arena *arena = source->arena;
    const char *name = entry_name(arena, entry);

    for (size_t i = 0; i < LENGTH(setting_names); i++)
        if (text_equal(name, setting_names[i]))
            return;
    for (size_t i = 0; i < LENGTH(setting_names); i++) {
        if (text_distance(name, setting_names[i]) > 1)
            continue;
        findings_add(arena, source->findings, FINDING_BAD_SETTING,
                     text_format(arena, "%s is not a setting, so it has no effect",
                                 text_escape(arena, name)),
                     text_format(arena, "rename it to %s", setting_names[i]));
    }
}

struct settings settings_read(struct arena *arena, char *const *environment,
                              struct finding **findings)
{
    const struct settings_source source = {arena, environment, findings};
    struct settings settings = {0};

    settings.mode = read_keyword(&source, "VISSHIM_MODE", MODE_KEYWORDS, "");
    read_device(&source, &settings);
    settings.ranks_per_device = read_ranks_per_device(&source);
    settings.always_renumber = read_keyword(&source, "VISSHIM_RENUMBER", "auto|always", "");
    settings.masks = read_keyword(&source, "VISSHIM_MASKS", MASKS_KEYWORDS, "");
    settings.exits_on_refusal = !read_keyword(&source, "VISSHIM_REFUSAL", "exit|fail", "");
    settings.log = read_keyword(&source, "VISSHIM_LOG", LOG_KEYWORDS, "");
    settings.logger.file = read_path(&source, "VISSHIM_LOG_FILE");
    settings.logger.is_json = read_keyword(&source, "VISSHIM_LOG_FORMAT", "text|json", "");
    settings.logger.job = allocation_job(environment);
    settings.logger.login = get_setting(environment, "USER");
    settings.is_recorded = !read_keyword(&source, "VISSHIM_RECORD", "on|off", "");
    settings.vendor = settings_vendor(environment);
    settings.vendor_name = get_setting(environment, "VISSHIM_VENDOR");

    for (; findings && environment && *environment; environment++)
        if (text_after_any_case(*environment, "VIS"))
            check_misspelt_name(&source, *environment);
    return settings;
}

enum mode settings_mode(char *const *environment)
{
    const char *typed = get_setting(environment, "VISSHIM_MODE");
    int position = typed ? keywords_find(MODE_KEYWORDS, typed) : -1;

    return position < 0 ? MODE_ENFORCE : (enum mode)position;
}

const struct vendor *settings_vendor(char *const *environment)
{
    const char *typed = get_setting(environment, "VISSHIM_VENDOR");
    const struct vendor *vendor = typed ? vendor_find(typed) : NULL;

    return typed && !vendor ? &unknown_vendor : vendor;
}
