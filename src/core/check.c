#include "core/check.h"

#include "util/text.h"

#define LEFT_ALONE " (VISSHIM_MODE=warn changes nothing)"

static bool strict_refuses(enum finding_code code)
{
    return text_after(finding_name(code), "mask-") || code == FINDING_ALIAS_CONFLICT ||
           code == FINDING_DOUBLE_MASK || code == FINDING_WRONG_VARIABLE;
}

static void add(const struct check *check, enum finding_code code, const char *message,
                const char *fix, bool refuses)
{
    struct finding *finding = findings_add(check->arena, check->findings, code, message, fix);

    if (finding)
        finding->refuses = refuses;
}

void finding_add_fault(const struct check *check, enum finding_code code, const char *fact,
                       const char *remedy, const char *fix)
{
    enum mode mode = check->plan->settings.mode;
    bool refuses = mode == MODE_STRICT && strict_refuses(code);
    struct arena *arena = check->arena;

    if (refuses)
        fact = text_join(arena, fact, ", so VISSHIM_MODE=strict refuses every device", "");
    else if (remedy && mode == MODE_WARN)
        fact = text_join(arena, fact, LEFT_ALONE, "");
    else if (remedy)
        fact = text_join(arena, fact, ", so ", remedy);
    add(check, code, fact, fix, refuses);
}

void finding_add_refusal(const struct check *check, enum finding_code code, const char *fact,
                         const char *fix)
{
    bool acts = settings_act(&check->plan->settings);
    const char *effect = acts ? ", so every device is refused" : LEFT_ALONE;

    add(check, code, text_join(check->arena, fact, effect, ""), fix, acts);
}
