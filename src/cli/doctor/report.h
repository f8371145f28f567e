/* What `visshim doctor` prints. */
#pragma once

#include "cli/doctor/result.h"
#include "cli/doctor/target.h"

/** A runtime that the examined process has mapped. */
struct mapped_runtime {
    const struct interface *api;
    const struct vendor *vendor;
    const char *path;
    struct mapped_runtime *next;
};

struct report {
    struct target target;
    struct mapped_runtime *mapped;
    struct question question;
    const char *vendor_reason; /**< A printable phrase. */
    struct doctor_result result;
    struct line *layers;
};

void report_print_text(struct arena *arena, const struct report *report);
void report_print_json(struct arena *arena, const struct report *report);
