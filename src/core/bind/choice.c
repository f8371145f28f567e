#include "core/bind/choice.h"

#include "core/plan/rank.h"
#include "util/text.h"

static void preset_by_rank(struct arena *arena, const struct mask_plan *plan, int count,
                           struct chooser *chooser, struct finding **findings)
{
    const struct settings *settings = &plan->settings;
    int rank = settings->device_number;

    chooser->source = text_format(arena, "%s=\"%d\"", settings->rank_variable, rank);
    if (count > 0)
        chooser->preset = rank_device(arena, plan, count, findings);
}

static void add_bad_default(struct arena *arena, const struct vendor *vendor, const char *source,
                            struct finding **findings)
{
    struct finding finding = {
        .code = FINDING_BAD_SETTING,
        .variable = vendor->default_device_variable,
        .message = text_join(arena, source, " is not one device number, so it has no effect", ""),
        .remedy = fix_set(arena, vendor->default_device_variable, "0"),
    };

    finding.remedy.caveat = text_join(arena, "a list belongs in ", vendor_variable(vendor), "");
    findings_append(arena, findings, &finding);
}

static void preset_by_vendor(struct arena *arena, const struct plan_inputs *inputs,
                             struct chooser *chooser, struct finding **findings)
{
    const char *name = inputs->vendor->default_device_variable;
    const char *typed = name ? environment_get(inputs->environment, name) : NULL;

    if (!typed || text_means(typed, ""))
        return;

    int logical = text_to_index(typed);
    chooser->source = text_assignment(arena, name, typed);
    if (logical >= 0)
        chooser->preset = logical;
    else
        add_bad_default(arena, inputs->vendor, chooser->source, findings);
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
    struct chooser chooser = {
        .policy = settings->mode == MODE_OFF ? DEVICE_OFF : settings->device,
        .acts = settings_act(settings),
        .preset = CHOICE_NONE,
    };

    if (chooser.policy == DEVICE_INDEX) {
        chooser.preset = settings->device_number;
        chooser.source = text_format(arena, "VISSHIM_DEVICE=\"%d\"", chooser.preset);
    } else if (chooser.policy == DEVICE_RANK) {
        preset_by_rank(arena, plan, count, &chooser, findings);
    } else if (chooser.policy != DEVICE_OFF) {
        preset_by_vendor(arena, &plan->inputs, &chooser, findings);
    }
    if (!chooser_is_named(&chooser))
        note_rank(arena, plan->inputs.environment, &chooser);
    return chooser;
}
