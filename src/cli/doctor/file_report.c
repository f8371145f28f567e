#include "cli/doctor/file_report.h"

#include "cli/output.h"

enum {
    VALUE_COLUMN = 14,
};

/* Lines mean nothing to someone who piped `env` in. */
static bool has_lines(const struct env_file *file)
{
    return !file->parsed.is_snapshot || !text_equal(file->path, "-");
}

/* A line that several commands or services share is one fault. @p seen is a JSON object. */
static bool is_new(struct arena *arena, json_t *seen, const struct located *located)
{
    const char *key = text_format(arena, "%d %s", located->line, located->finding.message);
    bool is_first = !json_object_get(seen, key);

    json_object_set_new_nocheck(seen, key, json_null());
    return is_first;
}

static void print_verdict(struct arena *arena, const struct report *reports, int count)
{
    const struct env_file *file = reports->target.file;
    json_t *seen = json_object();
    struct finding *findings = NULL;
    struct finding **end = &findings;
    bool has_unknown = false;

    for (const struct report *report = reports; report < reports + count; report++) {
        has_unknown |= report->has_unknown;
        for (const struct located *one = report->located; one; one = one->next) {
            if (!is_new(arena, seen, one) || !(*end = arena_alloc(arena, sizeof(**end))))
                continue;
            **end = one->finding;
            if (has_lines(file))
                (*end)->message =
                    text_format(arena, "%s:%d: %s", file->shown, one->line, one->finding.message);
            end = &(*end)->next;
        }
    }

    const char *gap = file->parsed.totals[REMARK_UNREAD]
                          ? "a line that may set a mask was not understood"
                      : has_unknown ? "a value is unknown until the file is used"
                                    : NULL;
    if (gap) {
        putchar('\n');
        output_heading("Not fully checked");
        output_item("", 2,
                    text_format(arena,
                                "The rest is checked, but %s. To check that too, run visshim "
                                "doctor where the program runs.",
                                gap));
    }
    if (findings || !gap)
        output_verdict(findings);
}

static const char *verdict(struct arena *arena, const struct report *report)
{
    const char *codes = "";

    for (const struct located *one = report->located; one; one = one->next)
        codes = text_format(arena, "%s%s%s (line %d)", codes, *codes ? ", " : "",
                            finding_name(one->finding.code), one->line);
    return *codes ? codes : report->has_unknown ? "not fully checked" : "ok";
}

static void print_briefly(struct arena *arena, const struct report *report)
{
    const struct scope *scope = &report->target.place->scope;
    const struct vendor *vendor = report->question.request.vendor;

    putchar('\n');
    output_heading(text_format(arena, "Line %d%s%s", scope->line, scope->name ? ": " : "",
                               scope->name ? scope->name : ""));
    output_item(
        "  vendor", VALUE_COLUMN,
        text_format(arena, "%s (%s)", vendor ? vendor->name : "none", report->vendor_reason));
    for (const struct line *line = report->layers; line; line = line->next)
        output_item(text_format(arena, "  %s", line->label), VALUE_COLUMN, line->text);
    output_item("  devices", VALUE_COLUMN,
                report->has_unknown_devices
                    ? "unknown"
                    : report_describe_devices(arena, &report->result.with_shim));
    for (const struct line *line = report_notes(arena, report); line; line = line->next)
        output_item("  note", VALUE_COLUMN, line->text);
    output_item("  verdict", VALUE_COLUMN, verdict(arena, report));
}

void file_report_print_text(struct arena *arena, const struct report *reports, int count)
{
    const struct env_file *file = reports->target.file;
    int faulty = 0;

    for (int i = 0; i < count; i++)
        faulty += reports[i].located != NULL;
    if (count > 1)
        printf("%d of the %d environments in this file ha%s a finding.\n\n", faulty, count,
               faulty == 1 ? "s" : "ve");
    if (count == 1)
        report_print_text(arena, reports);
    else
        output_item("File", VALUE_COLUMN,
                    text_format(arena, "%s (%s, %d environments)", file->shown, file->parsed.format,
                                count));
    for (int i = 0; count > 1 && i < count; i++)
        print_briefly(arena, &reports[i]);
    print_verdict(arena, reports, count);
}

static json_t *json_located(const struct env_file *file, const struct located *located)
{
    json_t *object = json_array_get(json_findings(&located->finding), 0);

    if (has_lines(file)) {
        json_object_set_new(object, "file", json_text(file->path));
        json_object_set_new(object, "line", json_integer(located->line));
    }
    return object;
}

static json_t *json_environment(struct arena *arena, const struct report *report)
{
    json_t *object = report_json(arena, report);
    json_t *findings = json_array();
    json_t *unknown = json_array();

    for (const struct located *one = report->located; one; one = one->next)
        json_array_append(findings, json_located(report->target.file, one));
    json_object_set_new(object, "findings", findings);

    for (const struct assignment **one = report->target.place->assignments; *one; one++)
        if ((*one)->unknown)
            json_array_append_new(unknown,
                                  json_pack("{so si ss}", "variable", json_text((*one)->name),
                                            "line", (*one)->line, "reason", (*one)->unknown));
    if (report->has_unknown)
        json_object_set_new(object, "unknown", unknown);
    if (report->has_unknown_devices) {
        json_object_set_new(object, "devices", json_null());
        json_object_set_new(object, "without_shim", json_null());
    }
    return object;
}

static json_t *json_several(struct arena *arena, const struct report *reports, int count)
{
    const struct env_file *file = reports->target.file;
    json_t *environments = json_array();
    json_t *findings = json_array();
    json_t *seen = json_object();

    for (const struct report *report = reports; report < reports + count; report++) {
        const struct scope *scope = &report->target.place->scope;
        json_t *object = json_pack("{so si}", "name", json_text(scope->name), "line", scope->line);

        json_object_update(object, json_environment(arena, report));
        json_array_append_new(environments, object);
        for (const struct located *one = report->located; one; one = one->next)
            if (is_new(arena, seen, one))
                json_array_append(findings, json_located(file, one));
    }
    return json_pack("{so ss so so}", "file", json_text(file->path), "format", file->parsed.format,
                     "environments", environments, "findings", findings);
}

void file_report_print_json(struct arena *arena, const struct report *reports, int count)
{
    const struct envfile *parsed = &reports->target.file->parsed;
    json_t *object =
        count == 1 ? json_environment(arena, reports) : json_several(arena, reports, count);
    json_t *unread = json_array();

    for (int i = 0; i < parsed->remark_count; i++)
        if (parsed->remarks[i].kind == REMARK_UNREAD)
            json_array_append_new(unread, json_pack("{si ss}", "line", parsed->remarks[i].line,
                                                    "reason", parsed->remarks[i].reason));
    if (json_array_size(unread) > 0)
        json_object_set_new(object, "unread", unread);
    json_print(object);
}
