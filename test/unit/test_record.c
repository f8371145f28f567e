#include <string.h>

#include "core/record/record.h"
#include "support.h"
#include "util/log.h"

static char slot[RECORD_SLOT_SIZE];

Test(record, a_line_that_does_not_fit_is_left_out_whole_and_the_reader_is_told)
{
    static char huge[RECORD_SLOT_SIZE] = "A=";
    struct record_finding finding = {"late-mask", "too late", "", false, NULL};
    struct record_runtime runtime = {.vendor = "amd", .variables = (char *[]){huge, "B=\t%", NULL}};
    struct record record = {.pid = 1, .runtimes = &runtime, .findings = &finding};
    struct arena memory = {0};

    memset(huge + 2, '1', sizeof huge - 3);
    record_write(&record, slot);
    cr_assert(record_parse(&memory, slot, sizeof slot, &record) == 0);
    cr_assert(record.is_partial && record.findings);
    cr_expect_str_eq(record.runtimes->variables[0], "B=\t%");
    arena_release(&memory);
}

Test(log, the_time_is_utc_across_leap_days)
{
    struct arena memory = {0};

    cr_expect_str_eq(log_time(&memory, 0, 0), "1970-01-01T00:00:00.000Z");
    cr_expect_str_eq(log_time(&memory, 1709251199, 999999999), "2024-02-29T23:59:59.999Z");
    cr_expect_str_eq(log_time(&memory, 1798675200, 0), "2026-12-31T00:00:00.000Z");
    cr_expect_str_eq(log_time(&memory, 4107542400, 0), "2100-03-01T00:00:00.000Z");
    arena_release(&memory);
}
