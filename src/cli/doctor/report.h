/* The report of `visshim doctor`, and the parts of the command that fill it in. */
#pragma once

#include "cli/doctor/result.h"
#include "cli/doctor/target.h"
#include "cli/json.h"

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
    struct machine machine;
    struct question question;
    const char *vendor_reason; /**< A printable phrase. */
    struct doctor_result result;
    struct line *layers;

    bool has_unknown_devices;
};

/** All but the findings, which come last. */
void report_print_text(struct arena *arena, const struct report *report);

json_t *report_json(struct arena *arena, const struct report *report);

/** `2 devices: physical 4,6` */
const char *report_describe_devices(struct arena *arena, const struct device_list *visible);

/** The target's notes, after one on a mask that hides every device. */
struct line *report_notes(struct arena *arena, const struct report *report);

/** If a notebook's kernel runs this doctor: a note that names it, and `late-mask` if it is due. */
void notebook_check(struct arena *arena, struct report *report);

/** The layers that narrow the devices. Adds `node-denied` to the findings where it applies. */
struct line *limits_make(struct arena *arena, struct doctor_result *result);

/** For a process: puts the masks in its record into the target, or notes why there is none. */
void running_read(struct arena *arena, struct target *target);

/** Puts the process's own devices and findings in the place of the predicted ones. */
void running_correct(struct arena *arena, struct target *target, const struct vendor *vendor,
                     struct doctor_result *result);

struct line *running_lines(struct arena *arena, const struct record *record);

json_t *running_json(const struct record *record);

/** Prints the documentation of the finding @p code. Returns an exit status. */
int explain(const struct invocation *invocation, const char *code);
