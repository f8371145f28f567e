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
        findings_add(
            arena, findings, FINDING_BAD_SETTING,
            text_join(arena, chooser->source, " is not one device number, so it has no effect", ""),
            text_format(arena, "export %s=0  # a list belongs in %s", name,
                        vendor_variable(inputs->vendor)));
}

struct chooser chooser_make(struct arena *arena, const struct mask_plan *plan, int count,
                            struct finding **findings)
{
    const struct settings *settings = &plan->settings;
    struct chooser chooser = {
        .policy = settings->mode == MODE_OFF ? DEVICE_OFF : settings->device,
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
    return chooser;
}

static struct choice infer(const struct selections *selections, enum thread_kind kind,
                           bool has_asked)
{
    int logical = selection_join(selections->by_main, selections->by_workers);

    if (selections->by_main != CHOICE_NONE)
        return (struct choice){logical, CHOSEN_BY_THREAD};
    if (kind == THREAD_FIRST_CALLER || (has_asked && selections->may_be_visit))
        logical = CHOICE_NONE;
    else if (logical >= 0 && selections->default_is_kept)
        logical = selection_join(logical, 0);
    return (struct choice){logical, CHOSEN_BY_WORKER};
}

struct choice choose_device(const struct chooser *chooser, const struct selections *selections,
                            enum thread_kind kind, bool has_asked)
{
    struct choice choice = {CHOICE_NONE, CHOSEN_BY_THREAD};

    if (kind == THREAD_RUNTIMES)
        return choice;
    if (kind != THREAD_MAIN && chooser->policy == DEVICE_AUTO)
        choice = infer(selections, kind, has_asked);
    else if (kind != THREAD_MAIN && chooser->policy == DEVICE_FOLLOW)
        choice.logical = selections->main_latest;
    if (choice.logical != CHOICE_NONE || chooser->preset == CHOICE_NONE)
        return choice;

    bool is_named = chooser->policy == DEVICE_INDEX || chooser->policy == DEVICE_RANK;
    return (struct choice){chooser->preset, is_named ? CHOSEN_BY_USER : CHOSEN_BY_VENDOR_VARIABLE};
}
