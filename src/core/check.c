#include "core/check.h"

#include "util/text.h"

#define LEFT_ALONE " (VISSHIM_MODE=warn changes nothing)"

static bool strict_refuses(enum finding_code code)
{
    return text_after(finding_name(code), "mask-") || code == FINDING_ALIAS_CONFLICT ||
           code == FINDING_DOUBLE_MASK || code == FINDING_WRONG_VARIABLE;
}

static void add(const struct diagnosis *diagnosis, enum finding_code code, const char *message,
                const char *fix, bool refuses)
{
    struct finding *finding =
        findings_add(diagnosis->arena, diagnosis->findings, code, message, fix);

    if (finding)
        finding->refuses = refuses;
}

void diagnose(const struct diagnosis *diagnosis, enum finding_code code, const char *fact,
              const char *remedy, const char *fix)
{
    enum mode mode = diagnosis->settlement->settings.mode;
    bool refuses = mode == MODE_STRICT && strict_refuses(code);
    struct arena *arena = diagnosis->arena;

    if (refuses)
        fact = text_join(arena, fact, ", so VISSHIM_MODE=strict refuses every device", "");
    else if (remedy && mode == MODE_WARN)
        fact = text_join(arena, fact, LEFT_ALONE, "");
    else if (remedy)
        fact = text_join(arena, fact, ", so ", remedy);
    add(diagnosis, code, fact, fix, refuses);
}

void diagnose_refusal(const struct diagnosis *diagnosis, enum finding_code code, const char *fact,
                      const char *fix)
{
    bool acts = settings_act(&diagnosis->settlement->settings);
    const char *effect = acts ? ", so every device is refused" : LEFT_ALONE;

    add(diagnosis, code, text_join(diagnosis->arena, fact, effect, ""), fix, acts);
}
