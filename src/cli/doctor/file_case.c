/* `doctor FILE`: reads the file, and fills in the report on each of its environments. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/doctor/report.h"

static void print_remarks(const struct invocation *invocation, const struct env_file *file,
                          const struct remarks *remarks, const char *verb)
{
    for (int i = 0; i < remarks->count && i < ENVFILE_REMARK_LIMIT; i++)
        command_fail(invocation, "%s: %s line %d: %s", file->shown, verb, remarks->first[i].line,
                     remarks->first[i].reason);
    if (remarks->count > ENVFILE_REMARK_LIMIT)
        command_fail(invocation, "%s: %d more such lines", file->shown,
                     remarks->count - ENVFILE_REMARK_LIMIT);
}

int file_case_read(const struct invocation *invocation, const char *path, const char *format,
                   struct env_file *file)
{
    struct arena *arena = invocation->arena;
    struct envfile *parsed = &file->parsed;
    bool is_stdin = text_equal(path, "-");
    struct contents contents;
    int status = is_stdin ? file_read_descriptor(arena, STDIN_FILENO, ENVFILE_SIZE_LIMIT, &contents)
                          : file_read(arena, path, ENVFILE_SIZE_LIMIT, &contents);

    *file = (struct env_file){.path = path,
                              .shown = is_stdin ? "standard input" : text_escape(arena, path)};
    if (status == 0)
        status = envfile_parse(arena, path, format, contents.bytes, contents.size, parsed);
    if (status == -EFBIG)
        return command_fail(invocation, "%s is over the limit of 16 MiB; give the output of env",
                            file->shown);
    if (parsed->refusal.line)
        return command_fail(invocation, "%s: cannot read line %d: %s", file->shown,
                            parsed->refusal.line, parsed->refusal.reason);
    if (status != 0)
        return command_fail(invocation, "cannot read %s: %s", file->shown,
                            status == -EINVAL && parsed->refusal.reason ? parsed->refusal.reason
                                                                        : strerror(-status));

    print_remarks(invocation, file, &parsed->skipped, "skipped");
    print_remarks(invocation, file, &parsed->unread, "cannot read");
    if (parsed->skipped.count > 0 && !parsed->environments->assignments[0] &&
        (parsed->unread.count > 0 || !parsed->environments->variables[0]))
        return command_fail(invocation, "write each variable as NAME=value, or add --format");
    return 0;
}

void file_case_start(struct report *report, struct file_environment *environment)
{
    const struct env_file *file = report->file;
    const struct device_request *asked = &environment->scope.request;
    const char *name = environment->name;

    report->place = environment;
    report->request.environment = environment->variables;
    report->is_shimmed = environment_preloads_shim(environment->variables);
    report->origin = file->parsed.is_snapshot
                         ? file->shown
                         : text_format(report->arena, "%s (%s%s%s)", file->shown,
                                       file->parsed.format, name ? ", " : "", name ? name : "");
    report_choose_vendor(report, asked->vendor,
                         text_format(report->arena, "line %d asks for its devices", asked->line));
    for (struct assignment **one = environment->assignments; *one; one++)
        if ((*one)->note && !(*one)->fault)
            json_add_text(report->notes, "%s", (*one)->note);
    if (!environment->variables[0] && !environment->assignments[0] && !name)
        json_add_text(report->notes, "The file sets no variable.");
}

void file_case_check_request(struct report *report)
{
    struct probe_request *request = &report->request;
    const struct assignment *first = report->place->assignments[0];

    if (report->place->scope.request.is_job)
        report_choose_vendor(report,
                             vendor_reading(first && vendor_reading(first->name)
                                                ? first->name
                                                : vendor_variable(&unknown_vendor)),
                             "assumed for the job, since this machine has no runtime");

    int given = request->vendor
                    ? envfile_check_request(report->arena, report->place, request->vendor,
                                            report->machine.assumed ? request->assumed_count : -1)
                    : 0;
    /* A container or a job numbers its devices from 0, so it is a machine of its own. */
    if (given > 0) {
        request->assumed_count = given;
        report->machine.assumed = request->vendor;
    }
}

bool file_case_is_doubtful(const struct report *report)
{
    const struct file_environment *environment = report->place;
    const struct vendor *vendor = report->request.vendor;

    if (!environment->doubt || !vendor)
        return environment->doubt != NULL;
    FOR_EACH_MASK_NAME (name, vendor) {
        const struct assignment *mask = envfile_assignment(environment, name);

        if (!mask || mask->serial < environment->doubt->serial)
            return true;
    }
    return false;
}

static bool decides_devices(const struct report *report, const char *name)
{
    const struct vendor *vendor = report->request.vendor;

    if (!vendor || vendor_reads(vendor, name) || text_equal(name, ALLOCATION_VARIABLE))
        return true;
    FOR_EACH (container_variable, vendor->container_variables)
        if (text_equal(name, *container_variable))
            return report->place->scope.is_container;
    return false;
}

static void note_request(struct report *report)
{
    const struct scope *scope = &report->place->scope;
    const struct device_request *request = &scope->request;
    const struct vendor *vendor = report->request.vendor;

    if (vendor && request->vendor && request->vendor != vendor)
        json_add_text(report->notes, "Line %d asks for %s devices, but this report is for %s.",
                      request->line, request->vendor->name, vendor->name);
    else if (scope->is_container && request->count)
        json_add_text(report->notes,
                      "Line %d gives the container %d device%s. It numbers them from 0.",
                      request->line, request->count, plural(request->count));
    else if (scope->is_container && !request->line && !report->has_unknown_devices)
        json_add_text(report->notes, "The file gives this container no device. The devices shown "
                                     "are those that it has if something else passes them in.");
}

void file_case_finish(struct report *report)
{
    struct file_environment *environment = report->place;
    const struct finding *findings = report->result.findings;

    report->has_unknown_devices = file_case_is_doubtful(report);
    for (struct assignment **one = environment->assignments; *one; one++)
        report->has_unknown_devices |= (*one)->unknown && decides_devices(report, (*one)->name);
    for (; findings; findings = findings->next)
        if (!report->has_unknown_devices || findings->code != FINDING_WRONG_VARIABLE)
            envfile_add_finding(report->arena, environment, findings);
    report->result.findings = NULL;

    /* Show no layers: they would say "not set" for a mask whose value is only unknown. */
    if (report->has_unknown_devices || environment->is_scheduled)
        report->layers = json_array();
    if (environment->cannot_start)
        report->result.with_shim.count = 0;
    note_request(report);
    report_note_no_device(report);
}
