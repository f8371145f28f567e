/* What `visshim doctor` prints. */
#pragma once

#include "cli/doctor/result.h"
#include "cli/doctor/target.h"

/** A runtime that the examined process has mapped. */
struct mapped_runtime {
    const struct api *api;
    const struct vendor *vendor;
    const char *path;
    struct mapped_runtime *next;
};

struct report {
    struct subject subject;
    struct mapped_runtime *mapped;
    struct question question;
    const char *vendor_reason; /**< A printable phrase. */
    struct checkup checkup;
    struct line *layers;
};

void report_print_text(struct arena *arena, const struct report *report);
void report_print_json(struct arena *arena, const struct report *report);
