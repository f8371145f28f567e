#include "core/findings/check.h"

#include "util/text.h"

void finding_add(const struct check *check, enum finding_code code, bool refuses,
                 const char *message, const char *fix)
{
    struct finding *finding = findings_add(check->arena, check->findings, code, message, fix);

    if (finding)
        finding->refuses = refuses;
}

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
    const char *action = mistake.refuses ? "The shim refuses every device"
                         : is_strict     ? "VISSHIM_MODE=strict refuses every device"
                                         : mistake.action;

    if (action && !settings_act(settings))
        action = "VISSHIM_MODE=warn changes nothing";
    if (action)
        finding.message = text_join(check->arena, mistake.fact, ". ", action);
    findings_append(check->arena, check->findings, &finding);
}

void finding_add_fault(const struct check *check, enum finding_code code, const char *fact,
                       const char *remedy, const char *fix)
{
    check_report(check,
                 (struct mistake){.code = code, .fact = fact, .action = remedy, .fix.advice = fix});
}

void finding_add_refusal(const struct check *check, enum finding_code code, const char *fact,
                         const char *fix)
{
    check_report(check,
                 (struct mistake){.code = code, .fact = fact, .refuses = true, .fix.advice = fix});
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
