#include "core/findings/check.h"

#include "util/text.h"

#define LEFT_ALONE ". VISSHIM_MODE=warn changes nothing"

void finding_add(const struct check *check, enum finding_code code, bool refuses,
                 const char *message, const char *fix)
{
    struct finding *finding = findings_add(check->arena, check->findings, code, message, fix);

    if (finding)
        finding->refuses = refuses;
}

void finding_add_fault(const struct check *check, enum finding_code code, const char *fact,
                       const char *remedy, const char *fix)
{
    enum mode mode = check->plan->settings.mode;
    bool refuses = mode == MODE_STRICT && finding_is_strict(code);
    struct arena *arena = check->arena;

    if (refuses)
        fact = text_join(arena, fact, ". VISSHIM_MODE=strict refuses every device", "");
    else if (remedy && mode == MODE_WARN)
        fact = text_join(arena, fact, LEFT_ALONE, "");
    else if (remedy)
        fact = text_join(arena, fact, ". ", remedy);
    finding_add(check, code, refuses, fact, fix);
}

void finding_add_refusal(const struct check *check, enum finding_code code, const char *fact,
                         const char *fix)
{
    bool acts = settings_act(&check->plan->settings);
    const char *effect = acts ? ". The shim refuses every device" : LEFT_ALONE;

    finding_add(check, code, acts, text_join(check->arena, fact, effect, ""), fix);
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
