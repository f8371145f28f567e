#include "cli/doctor/file_case.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/record/allocation.h"
#include "probe/file.h"

static void report_remarks(const struct invocation *invocation, const struct env_file *file)
{
    const struct envfile *parsed = &file->parsed;
    int unsaid = parsed->totals[REMARK_SKIPPED] + parsed->totals[REMARK_UNREAD];

    for (int i = 0; i < parsed->remark_count; i++, unsaid--) {
        const struct remark *remark = &parsed->remarks[i];

        /* A line that does not matter is not shown, since it may be part of a secret. */
        if (remark->kind == REMARK_SKIPPED)
            command_fail(invocation, "%s: skipped line %d: %s", file->shown, remark->line,
                         remark->reason);
        else
            command_fail(invocation, "%s: cannot read line %d, \"%s\": %s", file->shown,
                         remark->line, text_escape(invocation->arena, remark->text),
                         remark->reason);
    }
    if (unsaid > 0)
        command_fail(invocation, "%s: %d more such line%s", file->shown, unsaid,
                     unsaid > 1 ? "s" : "");
}

/* Whether anything is left to report on, beside the lines that were not understood. */
static bool is_worth_a_report(const struct envfile *parsed)
{
    bool has_mask = false;
    bool has_variable = false;

    for (const struct file_environment *one = parsed->environments; one; one = one->next) {
        has_mask |= one->assignments[0] != NULL;
        has_variable |= one->variables[0] != NULL;
    }
    return has_mask ||
           (!parsed->totals[REMARK_UNREAD] && (has_variable || !parsed->totals[REMARK_SKIPPED]));
}

int file_case_read(const struct invocation *invocation, const char *path, struct env_file *file)
{
    struct arena *arena = invocation->arena;
    bool is_stdin = text_equal(path, "-");
    struct contents contents;
    int status = is_stdin ? file_read_descriptor(arena, STDIN_FILENO, ENVFILE_SIZE_LIMIT, &contents)
                          : file_read(arena, path, ENVFILE_SIZE_LIMIT, &contents);

    *file = (struct env_file){.path = path,
                              .shown = is_stdin ? "standard input" : text_escape(arena, path)};
    if (status == 0)
        status = envfile_parse(arena, path, contents.bytes, contents.size, &file->parsed);
    if (status == -EFBIG)
        return command_fail(invocation, "%s is over the limit of 16 MiB; give the output of env",
                            file->shown);
    if (file->parsed.refusal)
        return command_fail(invocation, "%s: cannot read line %d: %s", file->shown,
                            file->parsed.refusal_line, file->parsed.refusal);
    if (status != 0)
        return command_fail(invocation, "cannot read %s: %s", file->shown, strerror(-status));

    report_remarks(invocation, file);
    if (!is_worth_a_report(&file->parsed))
        return command_fail(invocation, "write each variable as NAME=value, or save the output "
                                        "of env in the job");
    return 0;
}

static void add_notes(struct arena *arena, struct line **lines, const struct file_note *note)
{
    if (!note)
        return;
    add_notes(arena, lines, note->earlier);
    lines_add(arena, lines, "", note->text);
}

void file_case_target(struct arena *arena, const struct env_file *file,
                      const struct file_environment *environment, struct target *target)
{
    const char *name = environment->scope.name;
    struct line **notes = &target->notes;

    *target = (struct target){
        .environment = environment->variables,
        .origin = file->shown,
        .is_shimmed = target_preloads_shim(environment->variables),
        .file = file,
        .place = environment,
    };
    if (!file->parsed.is_snapshot)
        target->origin = text_format(arena, "%s (%s%s%s)", file->shown, file->parsed.format,
                                     name ? ", " : "", name ? name : "");
    for (const struct assignment **one = environment->assignments; *one; one++) {
        if ((*one)->unknown)
            lines_add(arena, notes, "",
                      text_format(arena, "Line %d: %s is unknown, because %s.", (*one)->line,
                                  text_escape(arena, (*one)->name), (*one)->unknown));
        else if ((*one)->note && !(*one)->fault)
            lines_add(arena, notes, "", (*one)->note);
        if ((*one)->lacks_export)
            lines_add(
                arena, notes, "",
                text_format(
                    arena,
                    "Line %d does not export %s. It is checked as if it did, but a program gets it "
                    "only if it was exported before, as by a scheduler, or under set -a.",
                    (*one)->line, (*one)->name));
        while (*notes)
            notes = &(*notes)->next;
    }
    add_notes(arena, notes, environment->scope.notes);
    if (!environment->variables[0] && !environment->assignments[0] && !name)
        lines_add(arena, notes, "", "The file sets no variable.");
}

static const struct assignment *container_mask(const struct report *report)
{
    const struct assignment *found = NULL;

    if (report->target.place->scope.is_container && report->question.request.vendor)
        FOR_EACH (name, report->question.request.vendor->container_variables)
            found = found ? found : envfile_assignment(report->target.place, *name);
    return found;
}

int file_case_devices(struct arena *arena, struct report *report)
{
    const struct scope *scope = &report->target.place->scope;
    const struct vendor *vendor = report->question.request.vendor;
    const struct assignment *chosen = container_mask(report);
    struct device_request request = scope->request;

    if (!scope->is_container || !vendor)
        return 0;
    if (request.vendor && request.vendor != vendor) {
        lines_add(arena, &report->target.notes, "",
                  text_format(arena, "Line %d asks for %s devices, but this report is for %s.",
                              request.line, request.vendor->name, vendor->name));
        return 0;
    }
    if (request.count == 0 && chosen) {
        struct mask mask = mask_parse(arena, chosen->value, vendor);

        request.line = chosen->line;
        request.count = mask.flaws & MASK_CUT_SHORT ? 0 : mask.count;
    }
    if (request.count == 0 || request.count > MASK_ENTRY_LIMIT)
        return 0;
    lines_add(arena, &report->target.notes, "",
              text_format(arena,
                          "Line %d gives the container %d device%s. A container numbers its "
                          "devices from 0, so the host's numbers do not belong in its mask.",
                          request.line, request.count, request.count > 1 ? "s" : ""));
    return request.count;
}

/* Only some clusters hide a node's other devices from a job, so this is no finding. */
static void note_job_size(struct arena *arena, struct report *report)
{
    const struct scope *scope = &report->target.place->scope;
    const struct vendor *vendor = report->question.request.vendor;
    int count = scope->is_container ? 0 : scope->request.count;

    for (const struct assignment **one = report->target.place->assignments; *one && count && vendor;
         one++) {
        struct mask mask = mask_parse(arena, (*one)->value, vendor);
        bool is_past = false;

        for (int i = 0; i < mask.count; i++)
            is_past |= mask.entries[i].index >= count;
        if (is_past && vendor_reads(vendor, (*one)->name))
            lines_add(
                arena, &report->target.notes, "",
                text_format(arena,
                            "Line %d asks for %d device%s, but line %d names a higher number. "
                            "That device is hidden from the job, or may be another job's. "
                            "Slurm sets the mask by itself.",
                            scope->request.line, count, count > 1 ? "s" : "", (*one)->line));
    }
}

static bool decides_devices(const struct report *report, const struct assignment *assignment)
{
    const struct vendor *vendor = report->question.request.vendor;

    return (vendor && vendor_reads(vendor, assignment->name)) ||
           text_equal(assignment->name, ALLOCATION_VARIABLE) ||
           (assignment == container_mask(report) && !report->target.place->scope.request.count);
}

/* The checks ran without them, but it would be false to say that no mask is set. */
static void show_unknown_masks(struct arena *arena, struct report *report)
{
    const struct vendor *vendor = report->question.request.vendor;
    struct line *layers = NULL;
    bool has_mask = false;

    if (!report->has_unknown_devices || !vendor)
        return;
    FOR_EACH_VARIABLE (variable, vendor)
        has_mask |= environment_get(report->target.environment, variable->name) != NULL;
    for (const struct line *line = report->layers; line; line = line->next)
        if (has_mask || !text_equal(line->label, "mask"))
            lines_add(arena, &layers, line->label, line->text);
    for (const struct assignment **one = report->target.place->assignments; *one; one++)
        if ((*one)->unknown && decides_devices(report, *one))
            lines_add(arena, &layers, "unknown",
                      text_format(arena, "%s, on line %d", (*one)->name, (*one)->line));
    report->layers = layers;
}

/* A line that misses its aim is the cause of what follows from its value. */
static bool is_explained(const struct report *report, const struct finding *finding,
                         const struct assignment *place)
{
    if (report->has_unknown_devices && finding->code == FINDING_WRONG_VARIABLE)
        return true;
    return place && place->fault && place->is_cut_short;
}

static struct located **add_located(struct arena *arena, struct report *report,
                                    struct located **end, const struct finding *finding,
                                    const struct assignment *place)
{
    const struct target *target = &report->target;

    if (!(*end = arena_alloc(arena, sizeof(**end))))
        return end;
    **end = (struct located){*finding, place ? place->line : target->place->scope.line, NULL};
    (*end)->finding.next = NULL;
    if (!target->file->parsed.is_snapshot)
        (*end)->finding.fix = envfile_fix(arena, target->place, finding);
    return &(*end)->next;
}

void file_case_finish(struct arena *arena, struct report *report)
{
    const struct file_environment *environment = report->target.place;
    struct located **end = &report->located;

    for (const struct assignment **one = environment->assignments; *one; one++) {
        report->has_unknown |= (*one)->unknown != NULL;
        report->has_unknown_devices |=
            (*one)->unknown && decides_devices(report, *one) &&
            !((*one)->fault && (*one)->fault->code == FINDING_NOT_EXPORTED);
        if ((*one)->fault)
            end = add_located(arena, report, end, (*one)->fault, *one);
    }
    for (const struct finding *finding = report->result.findings; finding;
         finding = finding->next) {
        const struct assignment *place = envfile_locate(arena, environment, finding);

        if (!is_explained(report, finding, place))
            end = add_located(arena, report, end, finding, place);
    }
    show_unknown_masks(arena, report);
    note_job_size(arena, report);
}
