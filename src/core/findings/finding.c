#include "core/findings/finding.h"

static const struct {
    char name[24];
    enum {
        STRICT_REPORTS,
        STRICT_REFUSES
    } strict;
    enum finding_code explains;
} rows[] = {
#define X(symbol, name, strict, explains) {name, STRICT_##strict, FINDING_##explains},
    FINDING_CODES(X)
#undef X
};

const char *finding_name(enum finding_code code)
{
    return rows[code].name;
}

bool finding_is_strict(enum finding_code code)
{
    return rows[code].strict == STRICT_REFUSES;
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

const struct finding *findings_explain(const struct finding *findings, enum finding_code code)
{
    while (findings && rows[findings->code].explains != code)
        findings = findings->next;
    return findings;
}

void findings_drop_effects(struct finding **findings)
{
    for (struct finding **link = findings; *link;) {
        const struct finding *cause = findings_explain(*findings, (*link)->code);

        if (cause && (cause->refuses || !(*link)->refuses))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

bool findings_refuse(const struct finding *findings)
{
    while (findings && !findings->refuses)
        findings = findings->next;
    return findings != NULL;
}
