#include <errno.h>
#include <string.h>

#include "reading.h"

static const char *repeated(const char *start, const char *piece, int times, const char *end)
{
    char *text =
        arena_alloc(arena, strlen(start) + (size_t)times * strlen(piece) + strlen(end) + 1);
    char *at = stpcpy(text, start);

    while (times-- > 0)
        at = stpcpy(at, piece);
    stpcpy(at, end);
    return text;
}

static void expect_refusal(const char *text, const char *words)
{
    struct envfile file;

    text = spelt_out(text);
    cr_assert_eq(envfile_parse(arena, NULL, NULL, text, strlen(text), &file), -EINVAL, "%.60s",
                 text);
    cr_expect(strstr(file.refusal.reason, words), "%.60s: %s", text, file.refusal.reason);
}

Test(limits, deep_nesting_is_refused)
{
    static const char *const openers[] = {"( ", "$(", "${A:-", "if a; then ", "{ ", "\"$("};

    for (size_t i = 0; i < LENGTH(openers); i++) {
        read_text(NULL, repeated("#!/bin/sh\n", openers[i], 60, ""));
        expect_refusal(repeated("#!/bin/sh\n", openers[i], 65, ""), "64 levels");
    }
    expect_refusal(repeated("a: ", "[", 100000, ""), "64 levels");
    expect_refusal(repeated("a: &a []\n", "a: &a [*a]\n", 70, ""), "64 levels");
    expect_refusal("services: {a: {extends: a}}", "64 levels");
}

Test(limits, text_that_multiplies_is_refused)
{
    expect_refusal(repeated("a: &a x\n", "a: &a [*a, *a, *a, *a]\n", 20, ""), "aliases");
    expect_refusal(repeated("#!/bin/sh\nA=x\n", "A=$A$A\n", 40, ""), "64 MiB");
    expect_refusal(repeated("#!/bin/sh\na", " b", 2 << 20, ""), "64 MiB");
    expect_refusal(repeated("#!/bin/sh\n", "@=0 a\n", 4097, ""), "4,096");
    cr_expect_eq(read_text(NULL, repeated("#!/bin/sh\n", "@=0 a\n", 4096, "")).environment_count,
                 4096);
}

Test(limits, too_many_settings_are_refused)
{
    const char *text = "";

    for (int i = 0; i <= 256; i++)
        text = text_format(arena, "%sVISSHIM_%d=1\n", text, i);
    expect_refusal(text, "256");
}

Test(limits, broken_syntax_is_refused_with_its_line)
{
    struct envfile file;
    const char *text = "a: 1\nb: *c\n";

    cr_assert_eq(envfile_parse(arena, NULL, NULL, text, strlen(text), &file), -EINVAL);
    cr_expect_eq(file.refusal.line, 2);
    expect_refusal("a: &a [*a]", "anchor");
    expect_refusal("a:\n\tb: 1", "tab");
    expect_refusal("a: 1\nb:\u00a0c\nd: 2", "no-break");
    expect_refusal("{\"a\": 1\n\"b\": 2}", "not valid JSON");
}
