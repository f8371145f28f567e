#include <string.h>

#include "support.h"

Test(finding, no_published_code_disappears)
{
    static const char *const published[] = {
        "mask-spelling", "mask-duplicate", "mask-invalid",   "mask-out-of-range",
        "mask-order",    "mask-ignored",   "mask-widened",   "alias-conflict",
        "double-mask",   "wrong-variable", "unknown-vendor", "late-mask",
        "bad-ordinal",   "unbound-thread", "shared-device",  "outside-allocation",
        "forked",        "no-device",      "runtime-error",  "allocation-unchecked",
        "not-hooked",    "bad-setting",
    };

    FOR_EACH_ROW (name, published) {
        int matches = 0;

        for (enum finding_code code = FINDING_NONE + 1; code < FINDING_CODE_COUNT; code++)
            matches += strcmp(finding_name(code), *name) == 0;
        cr_expect_eq(matches, 1, "%s", *name);
    }
}

Test(finding, findings_keep_their_order_and_any_one_can_refuse)
{
    struct finding *findings = NULL;
    struct finding *first = findings_add(arena, &findings, FINDING_FORKED, "a", "fix");
    struct finding *second = findings_add(arena, &findings, FINDING_LATE_MASK, "b", "fix");

    findings_add(arena, &findings, FINDING_FORKED, "c", "fix");
    EXPECT_TEXT(codes_of(findings), "forked late-mask forked", "the list");
    cr_expect_eq(findings_find(findings, FINDING_FORKED), first);
    cr_expect_null(findings_find(findings, FINDING_NO_DEVICE));
    cr_expect_not(findings_refuse(findings));
    second->refuses = true;
    cr_expect(findings_refuse(findings));
}

Test(finding, a_caller_that_wants_no_findings_passes_null)
{
    cr_expect_null(findings_add(arena, NULL, FINDING_FORKED, "a", "fix"));
    cr_expect_not(findings_refuse(NULL));
}

Test(finding, a_fix_is_a_line_that_a_shell_reads_as_its_edits)
{
    struct fix fix = fix_set(arena, "A", "0,1");

    edits_set(arena, &fix.edits, "B", NULL);
    edits_set(arena, &fix.edits, "C", "it's $(x)\n");
    fix.caveat = "why";
    cr_expect_str_eq(fix_text(arena, &fix),
                     "unset B; export A=0,1 C='it'\\''s $(x)'$'\\x0a'''  # why");
}
