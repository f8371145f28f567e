#include "cli/doctor/file_case.h"
#include "cli/output.h"

enum {
    VALUE_COLUMN = 14,
};

/* Lines mean nothing to someone who piped `env` in. */
static bool has_lines(const struct env_file *file)
{
    return !file->parsed.is_snapshot || !text_equal(file->path, "-");
}

/* What several commands or services share is said once. @p seen is a JSON object. */
static bool is_new(struct arena *arena, json_t *seen, int line, const char *text)
{
    const char *key = text_format(arena, "%d %s", line, text);
    bool is_first = !json_object_get(seen, key);

    json_object_set_new_nocheck(seen, key, json_null());
    return is_first;
}

/* Each line that leaves @p report open, as JSON. */
static json_t *json_unknown(const struct report *report)
{
    const struct file_environment *environment = report->target.place;
    const struct vendor *vendor = report->question.request.vendor;
    const struct assignment *doubt = environment->doubt;
    json_t *unknown = json_array();

    for (struct assignment **one = environment->assignments; *one; one++)
        if ((*one)->unknown)
            json_array_append_new(unknown,
                                  json_pack("{so si ss}", "variable", json_text((*one)->name),
                                            "line", (*one)->line, "reason", (*one)->unknown));
    if (file_case_is_doubtful(report))
        json_array_append_new(unknown, json_pack("{ss si ss}", "variable",
                                                 vendor_variable(vendor ? vendor : &unknown_vendor),
                                                 "line", doubt->line, "reason", doubt->unknown));
    return unknown;
}

static void print_gap(struct arena *arena, json_t *seen, int line, const char *text)
{
    if (json_object_size(seen) == 0) {
        putchar('\n');
        output_heading("Not fully checked");
    }
    if (is_new(arena, seen, line, text))
        output_item("", 2, text_format(arena, "Line %d: %s.", line, text));
}

/* Returns whether there is any. */
static bool print_gaps(struct arena *arena, const struct report *reports, int count)
{
    const struct remarks *unread = &reports->target.file->parsed.unread;
    json_t *seen = json_object();

    for (int i = 0; i < unread->count && i < ENVFILE_REMARK_LIMIT; i++)
        print_gap(arena, seen, unread->first[i].line, unread->first[i].reason);
    for (const struct report *report = reports; report < reports + count; report++) {
        const struct file_environment *environment = report->target.place;

        if (file_case_is_doubtful(report))
            print_gap(arena, seen, environment->doubt->line, environment->doubt->unknown);
        for (struct assignment **one = environment->assignments; *one; one++)
            if ((*one)->unknown)
                print_gap(arena, seen, (*one)->line,
                          text_join(arena, text_escape(arena, (*one)->name),
                                    " is unknown, because ", (*one)->unknown));
    }
    if (json_object_size(seen) > 0)
        output_item("", 2, "To check that too, run visshim doctor where the program runs.");
    return json_object_size(seen) > 0;
}

static void print_findings(struct arena *arena, const struct report *reports, int count)
{
    const struct env_file *file = reports->target.file;
    json_t *seen = json_object();
    struct finding *findings = NULL;

    for (const struct report *report = reports; report < reports + count; report++) {
        for (const struct file_finding *one = report->target.place->findings; one;
             one = one->next) {
            struct finding copy = one->finding;

            if (has_lines(file))
                copy.message =
                    text_format(arena, "%s:%d: %s", file->shown, one->line, copy.message);
            if (is_new(arena, seen, one->line, copy.message))
                findings_append(arena, &findings, &copy);
        }
    }
    if (!print_gaps(arena, reports, count) || findings)
        output_verdict(findings);
}

static const char *describe_devices(struct arena *arena, const struct report *report)
{
    const struct file_environment *environment = report->target.place;

    if (report->has_unknown_devices)
        return "unknown";
    if (!environment->is_scheduled)
        return report_describe_devices(arena, &report->result.with_shim);
    return text_format(arena, "%s that the scheduler gives the job (line %d)",
                       environment->scope.request.count
                           ? text_format(arena, "%d of those", report->result.with_shim.count)
                           : "those",
                       environment->scope.request.line);
}

static void print_briefly(struct arena *arena, const struct report *report)
{
    const struct file_environment *environment = report->target.place;
    const struct vendor *vendor = report->question.request.vendor;
    const char *verdict = report->has_unknown_devices ? "not fully checked" : "ok";

    putchar('\n');
    output_heading(text_format(arena, "Line %d%s%s", environment->line,
                               environment->name ? ": " : "",
                               environment->name ? environment->name : ""));
    for (const struct file_command *one = environment->commands; one; one = one->next_alike)
        if (one != environment->commands)
            output_item("  also for", VALUE_COLUMN,
                        text_format(arena, "%s, on line %d", one->name, one->line));
    output_item(
        "  vendor", VALUE_COLUMN,
        text_format(arena, "%s (%s)", vendor ? vendor->name : "none", report->vendor_reason));
    for (const struct line *line = report->layers; line; line = line->next)
        output_item(text_format(arena, "  %s", line->label), VALUE_COLUMN, line->text);
    output_item("  devices", VALUE_COLUMN, describe_devices(arena, report));
    for (const struct line *line = report_notes(arena, report); line; line = line->next)
        output_item("  note", VALUE_COLUMN, line->text);
    for (const struct file_finding *one = environment->findings; one; one = one->next)
        output_item("  finding", VALUE_COLUMN,
                    text_format(arena, "%s (line %d)", finding_name(one->finding.code), one->line));
    if (!environment->findings)
        output_item("  verdict", VALUE_COLUMN, verdict);
}

void file_report_print_text(struct arena *arena, const struct report *reports, int count)
{
    const struct env_file *file = reports->target.file;

    if (count == 1 && !reports->target.place->is_scheduled) {
        report_print_text(arena, reports);
    } else {
        output_item("File", VALUE_COLUMN,
                    text_format(arena, "%s (%s)", file->shown, file->parsed.format));
        for (int i = 0; i < count; i++)
            print_briefly(arena, &reports[i]);
    }
    print_findings(arena, reports, count);
}

/* Adds the findings of @p report to @p array, but for those that have been @p seen. */
static json_t *json_located(struct arena *arena, const struct report *report, json_t *array,
                            json_t *seen)
{
    const struct env_file *file = report->target.file;

    for (const struct file_finding *one = report->target.place->findings; one; one = one->next) {
        json_t *object = json_array_get(json_findings(&one->finding), 0);

        if (has_lines(file))
            json_object_update(
                object, json_pack("{so si}", "file", json_text(file->path), "line", one->line));
        if (is_new(arena, seen, one->line, one->finding.message))
            json_array_append(array, object);
    }
    return array;
}

static json_t *json_environment(struct arena *arena, const struct report *report)
{
    const struct file_environment *environment = report->target.place;
    json_t *object = report_json(arena, report);
    json_t *unknown = json_unknown(report);
    json_t *commands = json_array();

    json_object_set_new(object, "findings",
                        json_located(arena, report, json_array(), json_object()));
    for (const struct file_command *one = environment->commands; one; one = one->next_alike)
        json_array_append_new(commands, json_pack("{ss si}", "name", one->name, "line", one->line));
    if (environment->commands)
        json_object_set_new(object, "commands", commands);
    if (json_array_size(unknown) > 0)
        json_object_set_new(object, "unknown", unknown);
    if (environment->is_scheduled)
        json_object_set_new(object, "scheduled", json_true());
    if (report->has_unknown_devices || environment->is_scheduled)
        json_object_update(object, json_pack("{sn sn}", "devices", "without_shim"));
    return object;
}

static json_t *json_several(struct arena *arena, const struct report *reports, int count)
{
    const struct env_file *file = reports->target.file;
    json_t *environments = json_array();
    json_t *findings = json_array();
    json_t *seen = json_object();

    for (const struct report *report = reports; report < reports + count; report++) {
        const struct file_environment *environment = report->target.place;
        json_t *object =
            json_pack("{so si}", "name", json_text(environment->name), "line", environment->line);

        json_object_update(object, json_environment(arena, report));
        json_array_append_new(environments, object);
        json_located(arena, report, findings, seen);
    }
    return json_pack("{so ss so so}", "file", json_text(file->path), "format", file->parsed.format,
                     "environments", environments, "findings", findings);
}

void file_report_print_json(struct arena *arena, const struct report *reports, int count)
{
    const struct remarks *remarks = &reports->target.file->parsed.unread;
    json_t *object =
        count == 1 ? json_environment(arena, reports) : json_several(arena, reports, count);
    json_t *unread = json_array();

    for (int i = 0; i < remarks->count && i < ENVFILE_REMARK_LIMIT; i++)
        json_array_append_new(unread, json_pack("{si ss}", "line", remarks->first[i].line, "reason",
                                                remarks->first[i].reason));
    if (remarks->count > 0)
        json_object_set_new(object, "unread", unread);
    json_print(object);
}
