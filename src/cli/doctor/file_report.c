/* Prints `doctor FILE`: the environments, the lines that were not fully checked, the findings. */
#include "cli/doctor/report.h"
#include "cli/output.h"

/* Whether to print line numbers. They mean nothing after `env | visshim doctor -`. */
static bool has_lines(const struct env_file *file)
{
    return !file->parsed.is_snapshot || !text_equal(file->path, "-");
}

/* Adds @p line and @p text to the set @p seen, so that each prints once. True if they were new. */
static bool is_new(struct arena *arena, json_t *seen, int line, const char *text)
{
    const char *key = text_format(arena, "%d %s", line, text);
    bool is_first = !json_object_get(seen, key);

    json_object_set_new_nocheck(seen, key, json_null());
    return is_first;
}

/* The findings of @p reports, once each: as a list for people, and in @p array for scripts. */
static struct finding *gather_findings(const struct report *reports, int count, json_t *array)
{
    struct arena *arena = reports->arena;
    const struct env_file *file = reports->file;
    json_t *seen = json_object();
    struct finding *findings = NULL;
    struct finding **end = &findings;

    for (const struct report *report = reports; report < reports + count; report++) {
        for (const struct file_finding *one = report->place->findings; one; one = one->next) {
            if (!is_new(arena, seen, one->line, one->finding.message))
                continue;

            struct finding *copy = *end = must_copy(arena, &one->finding, sizeof(*copy));
            json_t *object = json_array_get(json_findings(copy), 0);
            if (has_lines(file)) {
                copy->message =
                    text_format(arena, "%s:%d: %s", file->shown, one->line, copy->message);
                json_object_set_new(object, "file", json_text(file->path));
                json_object_set_new(object, "line", json_integer(one->line));
            }
            json_array_append(array, object);
            end = &copy->next;
        }
    }
    return findings;
}

/* Prints the "Not fully checked" section, if it has any line. Returns whether it has. */
static bool print_gaps(const struct report *reports, int count)
{
    struct arena *arena = reports->arena;
    const struct remarks *unread = &reports->file->parsed.unread;
    json_t *gaps = json_array();
    json_t *seen = json_object();

    for (int i = 0; i < unread->count && i < ENVFILE_REMARK_LIMIT; i++)
        json_add_text(gaps, "Line %d: %s.", unread->first[i].line, unread->first[i].reason);
    for (const struct report *report = reports; report < reports + count; report++) {
        const struct assignment *doubt = report->place->doubt;

        if (file_case_is_doubtful(report))
            json_add_text(gaps, "Line %d: %s.", doubt->line, doubt->unknown);
        for (struct assignment **one = report->place->assignments; *one; one++)
            if ((*one)->unknown)
                json_add_text(gaps, "Line %d: %s is unknown, because %s.", (*one)->line,
                              text_escape(arena, (*one)->name), (*one)->unknown);
    }
    if (json_array_size(gaps) == 0)
        return false;
    json_add_text(gaps, "To check that too, run visshim doctor where the program runs.");
    report_heading("Not fully checked");
    FOR_EACH_JSON (gap, gaps)
        if (is_new(arena, seen, 0, json_string_value(gap)))
            output_item("", 2, json_string_value(gap));
    return true;
}

static const char *describe_devices(const struct report *report)
{
    const struct device_request *request = &report->place->scope.request;

    if (report->has_unknown_devices)
        return "unknown";
    if (!report->place->is_scheduled)
        return report_devices(report, &report->result.with_shim);
    return text_format(
        report->arena, "%sthose that the scheduler gives the job (line %d)",
        request->count ? text_format(report->arena, "%d of ", report->result.with_shim.count) : "",
        request->line);
}

static void print_briefly(const struct report *report)
{
    const struct file_environment *place = report->place;
    const struct vendor *vendor = report->request.vendor;

    report_heading(text_format(report->arena, "Line %d%s%s", place->line, place->name ? ": " : "",
                               place->name ? place->name : ""));
    for (const struct file_command *one = place->commands; one; one = one->next_alike)
        if (one != place->commands)
            REPORT_ITEM(report, "  also for", "%s, on line %d", one->name, one->line);
    REPORT_ITEM(report, "  vendor", "%s (%s)", vendor ? vendor->name : "none",
                report->vendor_reason);
    layers_print(report, report->layers);
    REPORT_ITEM(report, "  devices", "%s", describe_devices(report));
    FOR_EACH_JSON (note, report->notes)
        REPORT_ITEM(report, "  note", "%s", json_string_value(note));
    for (const struct file_finding *one = place->findings; one; one = one->next)
        REPORT_ITEM(report, "  finding", "%s (line %d)", finding_name(one->finding.code),
                    one->line);
    if (!place->findings)
        REPORT_ITEM(report, "  verdict", "%s",
                    report->has_unknown_devices ? "not fully checked" : "ok");
}

static void add_unknown(json_t *array, const char *name, const struct assignment *cause)
{
    json_array_append_new(array, json_pack("{so si ss}", "variable", json_text(name), "line",
                                           cause->line, "reason", cause->unknown));
}

static void set_if_any(json_t *object, const char *key, json_t *array)
{
    if (json_array_size(array) > 0)
        json_object_set_new(object, key, array);
}

static json_t *json_environment(const struct report *report)
{
    const struct file_environment *place = report->place;
    const struct vendor *vendor = report->request.vendor;
    json_t *object = report_json(report);
    json_t *commands = json_array();
    json_t *unknown = json_array();

    gather_findings(report, 1, json_object_get(object, "findings"));
    for (const struct file_command *one = place->commands; one; one = one->next_alike)
        json_array_append_new(commands, json_pack("{ss si}", "name", one->name, "line", one->line));
    for (struct assignment **one = place->assignments; *one; one++)
        if ((*one)->unknown)
            add_unknown(unknown, (*one)->name, *one);
    if (file_case_is_doubtful(report))
        add_unknown(unknown, vendor_variable(vendor ? vendor : &unknown_vendor), place->doubt);
    set_if_any(object, "commands", commands);
    set_if_any(object, "unknown", unknown);
    if (place->is_scheduled)
        json_object_set_new(object, "scheduled", json_true());
    if (report->has_unknown_devices || place->is_scheduled)
        json_object_update(object, json_pack("{sn sn}", "devices", "without_shim"));
    return object;
}

static void print_json(const struct report *reports, int count, json_t *findings)
{
    const struct env_file *file = reports->file;
    const struct remarks *remarks = &file->parsed.unread;
    json_t *environments = json_array();
    json_t *unread = json_array();
    json_t *object = count == 1 ? json_environment(reports)
                                : json_pack("{so ss so so}", "file", json_text(file->path),
                                            "format", file->parsed.format, "environments",
                                            environments, "findings", findings);

    for (const struct report *report = reports; count > 1 && report < reports + count; report++) {
        json_t *one = json_pack("{so si}", "name", json_text(report->place->name), "line",
                                report->place->line);

        json_object_update(one, json_environment(report));
        json_array_append_new(environments, one);
    }
    for (int i = 0; i < remarks->count && i < ENVFILE_REMARK_LIMIT; i++)
        json_array_append_new(unread, json_pack("{si ss}", "line", remarks->first[i].line, "reason",
                                                remarks->first[i].reason));
    set_if_any(object, "unread", unread);
    json_print(object);
}

int file_report_print(struct report *reports, int count, bool is_json)
{
    const struct env_file *file = reports->file;
    json_t *array = json_array();
    struct finding *findings = gather_findings(reports, count, array);

    if (is_json) {
        print_json(reports, count, array);
    } else if (count == 1 && !reports->place->is_scheduled) {
        reports->result.findings = findings;
        report_print_text(reports);
    } else {
        REPORT_ITEM(reports, "File", "%s (%s)", file->shown, file->parsed.format);
        for (int i = 0; i < count; i++)
            print_briefly(&reports[i]);
    }
    if (!is_json && (!print_gaps(reports, count) || findings))
        output_verdict(findings);
    return findings ? STATUS_FINDINGS : file->parsed.unread.count ? STATUS_TROUBLE : 0;
}
