/* A finding's documentation, which the build takes from docs/findings.md. */
#include "cli/doctor/report.h"
#include "cli/output.h"

static const struct {
    const char *code;
    const char *text;
} sections[] = {
#include "explanations.inc"
};

int explain(const struct invocation *invocation, const char *code)
{
    struct guess guess = {.typed = code};

    for (size_t i = 0; i < LENGTH(sections); i++) {
        if (text_means(code, sections[i].code)) {
            output_heading(sections[i].code);
            output_item("", 2, sections[i].text);
            return 0;
        }
        guess_consider(&guess, sections[i].code);
    }

    const char *shown = text_escape(invocation->arena, code);
    if (guess.nearest)
        return command_fail(invocation, "no finding is called \"%s\"; did you mean %s?", shown,
                            guess.nearest);

    const char *codes = sections[0].code;
    for (size_t i = 1; i < LENGTH(sections); i++)
        codes = text_format(invocation->arena, "%s, %s", codes, sections[i].code);
    return command_fail(invocation, "no finding is called \"%s\"; use one of %s", shown, codes);
}
