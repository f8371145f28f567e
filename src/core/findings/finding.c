#include "core/findings/finding.h"

#include <string.h>

#include "util/text.h"

static const struct {
    char name[24];
    enum {
        STRICT_REPORTS,
        STRICT_REFUSES
    } strict;
    enum finding_code explains;
} rows[] = {
#define X(symbol, name, strict, explains) \
    [FINDING_##symbol] = {name, STRICT_##strict, FINDING_##explains},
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

struct fix fix_set(struct arena *arena, const char *name, const char *value)
{
    struct fix fix = {0};

    edits_set(arena, &fix.edits, name, value);
    return fix;
}

const char *fix_text(struct arena *arena, const struct fix *fix)
{
    const char *unsets = "";
    const char *exports = "";

    if (!fix->edits)
        return fix->advice ? fix->advice : "";
    for (const struct edit *edit = fix->edits; edit; edit = edit->next) {
        if (edit->value)
            exports = text_format(arena, "%s %s=%s", *exports ? exports : "export", edit->name,
                                  text_shell_word(arena, edit->value));
        else
            unsets = text_join(arena, *unsets ? unsets : "unset", " ", edit->name);
    }

    const char *line = text_join(arena, unsets, *unsets && *exports ? "; " : "", exports);
    return fix->caveat ? text_join(arena, line, "  # ", fix->caveat) : line;
}

struct finding *findings_append(struct arena *arena, struct finding **findings,
                                const struct finding *finding)
{
    struct finding *copy = findings ? arena_alloc(arena, sizeof *copy) : NULL;

    if (!copy)
        return NULL;
    *copy = *finding;
    copy->next = NULL;
    while (*findings)
        findings = &(*findings)->next;
    *findings = copy;
    return copy;
}

struct finding *findings_add(struct arena *arena, struct finding **findings, enum finding_code code,
                             const char *message, const char *advice)
{
    const struct finding finding = {.code = code, .message = message, .fix.advice = advice};

    return findings_append(arena, findings, &finding);
}

void finding_set_action(struct arena *arena, struct finding *finding, const char *action)
{
    size_t length = strlen(finding->message);

    if (finding->action && !arena->failed)
        length -= strlen(". ") + strlen(finding->action);
    finding->message = text_join(arena, text_copy(arena, finding->message, length), ". ", action);
    finding->action = action;
}

void findings_copy(struct arena *arena, struct finding **findings, const struct finding *from)
{
    for (; from; from = from->next)
        findings_append(arena, findings, from);
}

const struct finding *findings_find(const struct finding *findings, enum finding_code code)
{
    while (findings && findings->code != code)
        findings = findings->next;
    return findings;
}

const struct finding *findings_find_cause(const struct finding *findings, enum finding_code code)
{
    while (findings && rows[findings->code].explains != code)
        findings = findings->next;
    return findings;
}

void findings_drop_effects(struct finding **findings)
{
    for (struct finding **link = findings; *link;) {
        const struct finding *cause = findings_find_cause(*findings, (*link)->code);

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
