#include "core/bind/choice.h"

#include "core/findings/check.h"
#include "core/plan/rank.h"

/* Takes the preset from the vendor's `default_device_variable`, such as ASCEND_DEVICE_ID. */
static void preset_by_vendor(const struct check *check, struct chooser *chooser)
{
    const char *name = check->vendor->default_device_variable;
    const char *typed = name ? environment_get(check->environment, name) : NULL;

    if (!typed || text_equal_loosely(typed, ""))
        return;
    chooser->source = text_assignment(check->arena, name, typed);
    if (text_to_index(typed) >= 0) {
        chooser->preset = text_to_index(typed);
        return;
    }

    struct fix fix = fix_set(check->arena, name, "0");
    fix.caveat = text_join(check->arena, "a list belongs in ", vendor_variable(check->vendor), "");
    check_report(check, FINDING_BAD_SETTING, name, fix,
                 "%s is not one device number, so it has no effect", chooser->source);
}

static void note_rank(struct arena *arena, char *const *environment, struct chooser *chooser)
{
    int rank = launcher_local_rank(environment);

    /* With `srun --gpus-per-task=2`, devices 0 and 1 are both this rank's own. */
    if (rank <= 0 || environment_get(environment, "SLURM_GPUS_PER_TASK"))
        return;
    chooser->rank = rank;
    chooser->rank_source =
        text_format(arena, "%s=\"%d\"", launcher_find(environment)->rank_variable, rank);
}

struct chooser chooser_make(struct arena *arena, const struct mask_plan *plan, int count,
                            struct finding **findings)
{
    const struct settings *settings = &plan->settings;
    const struct check check = check_of(arena, plan, findings);
    struct chooser chooser = {
        .policy = settings->mode == MODE_OFF ? DEVICE_OFF : settings->device,
        .acts = settings_may_act(settings),
        .preset = CHOICE_NONE,
    };

    if (chooser.policy == DEVICE_INDEX) {
        chooser.preset = settings->device_number;
        chooser.source = text_format(arena, "VISSHIM_DEVICE=\"%d\"", chooser.preset);
    } else if (chooser.policy == DEVICE_RANK) {
        chooser.preset = count > 0 ? rank_device(arena, plan, count, findings) : CHOICE_NONE;
        chooser.source =
            text_format(arena, "%s=\"%d\"", settings->rank_variable, settings->device_number);
    } else if (chooser.policy != DEVICE_OFF) {
        preset_by_vendor(&check, &chooser);
    }
    if (!chooser_is_named(&chooser))
        note_rank(arena, plan->inputs.environment, &chooser);
    return chooser;
}
