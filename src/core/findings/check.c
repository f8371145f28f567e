#include "core/findings/check.h"

#include "util/text.h"

void check_report(const struct check *check, struct mistake mistake)
{
    const struct settings *settings = &check->plan->settings;
    bool is_strict = settings->mode == MODE_STRICT && finding_is_strict(mistake.code);
    struct finding finding = {
        .code = mistake.code,
        .variable = mistake.variable,
        .message = mistake.fact,
        .remedy = mistake.fix,
        .refuses = mistake.refuses ? settings_act(settings) : is_strict,
    };
    const char *action = mistake.refuses ? "visshim refuses every device"
                         : is_strict     ? "VISSHIM_MODE=strict refuses every device"
                                         : mistake.action;

    if (action && settings_act(settings))
        finding_set_action(check->arena, &finding, action);
    else if (action)
        finding.message =
            text_join(check->arena, mistake.fact, ". VISSHIM_MODE=warn changes nothing", "");
    findings_append(check->arena, check->findings, &finding);
}

void check_view_missed(const struct check *check)
{
    const struct mask_plan *plan = check->plan;

    for (struct finding *finding = *check->findings; finding; finding = finding->next) {
        const struct edit *edit =
            finding->variable ? edits_find(plan->view, finding->variable) : NULL;

        if (finding->action && !finding->refuses && edit &&
            !text_equal(edit->value, environment_get(plan->inputs.environment, edit->name)))
            finding_set_action(check->arena, finding, "visshim cannot correct it for this runtime");
    }
}

const char *check_describe_masks(const struct check *check)
{
    const struct mask_plan *plan = check->plan;
    const char *masks = layers_describe(check->arena, plan->inputs.vendor, &plan->layers);

    if (!plan->is_narrowed)
        return masks;
    return text_format(check->arena, "VISSHIM_DEVICE=rank with %s=\"%d\"%s%s",
                       plan->settings.rank_variable, plan->settings.device_number,
                       masks ? " and " : "", masks ? masks : "");
}
