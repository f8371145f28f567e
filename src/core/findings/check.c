/* Adding a check's findings, with the wording and the refusal that VISSHIM_MODE asks for. */
#include "core/findings/check.h"

struct check check_of(struct arena *arena, const struct mask_plan *plan, struct finding **findings)
{
    const struct plan_inputs *inputs = &plan->inputs;

    return (struct check){arena,
                          plan,
                          findings,
                          .vendor = inputs->vendor,
                          .layers = &plan->layers,
                          .machine = inputs->machine,
                          .environment = inputs->environment};
}

struct finding *check_report(const struct check *check, enum finding_code code,
                             const char *variable, struct fix fix, const char *format, ...)
{
    struct finding finding = {.code = code, .variable = variable, .fix = fix};
    va_list arguments;

    va_start(arguments, format);
    finding.message = text_vformat(check->arena, format, arguments);
    va_end(arguments);
    finding.refuses = check->plan->settings.mode == MODE_STRICT && finding_is_strict(code);
    if (finding.refuses)
        finding_set_action(check->arena, &finding, "VISSHIM_MODE=strict refuses every device");
    return findings_append(check->arena, check->findings, &finding);
}

void check_add_action(const struct check *check, struct finding *finding, const char *action)
{
    if (!finding || finding->refuses)
        return;
    if (settings_may_act(&check->plan->settings))
        finding_set_action(check->arena, finding, action);
    else
        finding->message =
            text_join(check->arena, finding->message, ". VISSHIM_MODE=warn changes nothing", "");
}

void check_refuse(const struct check *check, struct finding *finding)
{
    if (!finding)
        return;
    finding->refuses = false;
    check_add_action(check, finding, "visshim refuses every device");
    finding->refuses = settings_may_act(&check->plan->settings);
}

const char *check_describe_masks(const struct check *check)
{
    const struct mask_plan *plan = check->plan;
    const char *masks = layers_describe(check->arena, &plan->layers);

    if (!plan->is_narrowed)
        return masks;
    return text_format(check->arena, "VISSHIM_DEVICE=rank with %s=\"%d\"%s%s",
                       plan->settings.rank_variable, plan->settings.device_number,
                       masks ? " and " : "", masks ? masks : "");
}
