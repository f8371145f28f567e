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
    const char *shown; /**< The path, escaped for messages. */
    struct envfile parsed;
};

/** The report on one environment: doctor's own, a running process's, or one that a file sets. */
struct report {
    struct arena *arena;
    struct probe_request request; /**< Holds the environment and the vendor. */
    struct machine machine;
    const char *origin;        /**< Printable, as `process 4242 (python)`; NULL for our own. */
    const char *vendor_reason; /**< Printable, as `from --vendor`. */
    bool is_shimmed;           /**< The shim is loaded or, for a file, named in its LD_PRELOAD. */

    const struct process *process; /**< NULL except for `doctor PID`. */
    const struct record *record;   /**< What the shim recorded in that process, or NULL. */
    bool is_wiped;                 /**< That process has overwritten its /proc/PID/environ. */

    const struct env_file *file;    /**< NULL except for `doctor FILE`. */
    struct file_environment *place; /**< Which environment of that file. */

    struct doctor_result result;
    bool has_unknown_devices;
    bool hides_all; /**< A valid mask, such as -1, hides every device. */

    /* These are stored as JSON. The text report is printed from the same arrays. */
    json_t *notes;
    json_t *layers;   /**< What limits the devices. Filled by layers_add(). */
    json_t *runtimes; /**< The runtimes that the process has mapped. */
    json_t *history;  /**< What the process has done, for the text. Filled by layers_add(). */
    json_t *recorded; /**< What the process has done, for --json. */
};

/* report.c */

/** Appends one line to @p layers: a @p label such as "mask", and @p text in printable ASCII. */
void layers_add(json_t *layers, const char *label, const char *text);
void layers_print(const struct report *report, json_t *layers);
bool environment_preloads_shim(char *const *environment);
/** If a valid mask hides every device, says so in the first note and sets `hides_all`. */
void report_note_no_device(struct report *report);
/** Sets the vendor, unless the report has one. */
void report_choose_vendor(struct report *report, const struct vendor *vendor, const char *reason);
void report_heading(const char *text);
/** Describes @p visible, as in `2 devices (physical 4,6)`. */
const char *report_devices(const struct report *report, const struct device_list *visible);
/** Prints the report without its findings. The caller prints those with output_verdict(). */
void report_print_text(const struct report *report);
json_t *report_json(const struct report *report);

/** limits.c: fills in `layers`, and adds `node-denied` where it applies. */
void limits_add(struct report *report);

/** notebook.c: if doctor runs in a notebook, adds a note on the kernel, and perhaps `late-mask`. */
void notebook_check(struct report *report);

/* running.c and history.c: `doctor PID`. */

/** Reads process @p pid into @p report. Returns 0, or prints an error and returns a status. */
int running_read(const struct invocation *invocation, const char *pid, struct report *report);
/** Replaces the predicted devices and findings with those that the process has recorded. */
void running_finish(struct report *report);
/** Fills in `history` and `recorded`. */
void history_add(struct report *report);

/* file_case.c and file_report.c: `doctor FILE`. */

/** Parses @p path (`-` is stdin) into @p file. @p format may be NULL. Returns as running_read(). */
int file_case_read(const struct invocation *invocation, const char *path, const char *format,
                   struct env_file *file);
/** Sets up @p report for one @p environment of its file. */
void file_case_start(struct report *report, struct file_environment *environment);
/** Checks the GPUs that the file asks for, as with `--gpus 2`. Choose the vendor first. */
void file_case_check_request(struct report *report);
/** Moves the result's findings to the file's environment, each with a line number and a fix. */
void file_case_finish(struct report *report);
/** Whether a line such as `source FILE` may have changed a mask that no later line sets again. */
bool file_case_is_doubtful(const struct report *report);
/** Prints a full report for one environment, or a short one for each. Returns the exit status. */
int file_report_print(struct report *reports, int count, bool is_json);
