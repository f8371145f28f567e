/* The report of `visshim doctor`, and the parts of the command that fill it in. */
#pragma once

#include "cli/command.h"
#include "cli/doctor/process.h"
#include "cli/doctor/result.h"
#include "cli/envfile/envfile.h"
#include "cli/json.h"
#include "core/record/record.h"

/** Prints one item of a report, with its text in the column that they all share. */
#define REPORT_ITEM(report, label, ...) \
    output_item(label, 14, text_format((report)->arena, __VA_ARGS__))

#define FOR_EACH_JSON(each, array)                            \
    for (size_t at_ = 0; at_ < json_array_size(array); at_++) \
        for (json_t * (each) = json_array_get(array, at_); (each); (each) = NULL)

struct env_file {
    const char *path;  /**< As it was typed. */
    const char *shown; /**< Printable. */
    struct envfile parsed;
};

/** About one environment: doctor's own, a running process's, or one of a file's. */
struct report {
    struct arena *arena;
    struct probe_request request; /**< With that environment, and the vendor. */
    struct machine machine;
    const char *origin;        /**< A printable phrase; NULL for doctor's own environment. */
    const char *vendor_reason; /**< A printable phrase. */
    bool is_shimmed;           /**< The shim is loaded or, for a file, named in its LD_PRELOAD. */

    const struct process *process; /**< NULL unless it is about another process. */
    const struct record *record;   /**< NULL unless that process has one. */
    bool is_wiped;                 /**< It has overwritten the environment that it started with. */

    const struct env_file *file; /**< NULL unless it is about a file. */
    struct file_environment *place;

    struct doctor_result result;
    bool has_unknown_devices;
    bool hides_all; /**< A sound mask hides every device. */

    /* These are kept as --json prints them, and the text is made from the same arrays. */
    json_t *notes;
    json_t *layers;   /**< From layers_add(). */
    json_t *runtimes; /**< Those that the process has mapped. */
    json_t *history;  /**< What the process has done, from layers_add(). Only for the text. */
    json_t *recorded; /**< The same for --json. */
};

/* report.c */

/** Appends a labelled line of printable ASCII. */
void layers_add(json_t *layers, const char *label, const char *text);
void layers_print(const struct report *report, json_t *layers);
bool environment_preloads_shim(char *const *environment);
/** Adds a first note, if a mask hides every device. */
void report_note_no_device(struct report *report);
/** Sets the vendor, unless the report has one. */
void report_choose_vendor(struct report *report, const struct vendor *vendor, const char *reason);
void report_heading(const char *text);
/** `2 devices (physical 4,6)` */
const char *report_devices(const struct report *report, const struct device_list *visible);
/** All but the findings, which come last. */
void report_print_text(const struct report *report);
json_t *report_json(const struct report *report);

/** Adds the layers that narrow the devices, and `node-denied` where it applies. */
void limits_add(struct report *report);

/** If a notebook's kernel runs this doctor: a note that names it, and `late-mask` if it is due. */
void notebook_check(struct report *report);

/* running.c and history.c: `doctor PID`. */

/** Makes @p report be about the process. Returns 0, or an exit status once it has said why. */
int running_read(const struct invocation *invocation, const char *pid, struct report *report);
/** Puts the process's own devices and findings in the place of the predicted ones. */
void running_finish(struct report *report);
/** Fills in `history` and `recorded`. */
void history_add(struct report *report);

/* file_case.c and file_report.c: `doctor FILE`. */

/** A @p path of `-` is standard input, and @p format may be NULL. It returns as running_read(). */
int file_case_read(const struct invocation *invocation, const char *path, const char *format,
                   struct env_file *file);
/** Makes @p report be about one @p environment of its file. */
void file_case_start(struct report *report, struct file_environment *environment);
/** Checks the devices that the environment asks for, once the vendor is chosen. */
void file_case_check_request(struct report *report);
/** Joins the result's findings to the file's own, and gives each its line and its fix. */
void file_case_finish(struct report *report);
/** Whether the environment has a `doubt`, and not every mask is set again after that. */
bool file_case_is_doubtful(const struct report *report);
/** The usual report for one environment, or a short one for each. Returns the exit status. */
int file_report_print(struct report *reports, int count, bool is_json);
