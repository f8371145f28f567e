#include "core/finding.h"

const char *finding_name(enum finding_code code)
{
    static const char names[][24] = {
#define X(symbol, name) name,
        FINDING_CODES(X)
#undef X
    };

    return names[code];
}

struct finding *findings_add(struct arena *arena, struct finding **findings, enum finding_code code,
                             const char *message, const char *fix)
{
    struct finding *finding = findings ? arena_alloc(arena, sizeof *finding) : NULL;

    if (!finding)
        return NULL;
    *finding = (struct finding){.code = code, .message = message, .fix = fix};
    while (*findings)
        findings = &(*findings)->next;
    *findings = finding;
    return finding;
}

void findings_copy(struct arena *arena, struct finding **findings, const struct finding *from)
{
    for (; from; from = from->next) {
        struct finding *copy = findings_add(arena, findings, from->code, from->message, from->fix);

        if (copy)
            copy->refuses = from->refuses;
    }
}

const struct finding *findings_find(const struct finding *findings, enum finding_code code)
{
    while (findings && findings->code != code)
        findings = findings->next;
    return findings;
}

bool findings_refuse(const struct finding *findings)
{
    while (findings && !findings->refuses)
        findings = findings->next;
    return findings != NULL;
}
