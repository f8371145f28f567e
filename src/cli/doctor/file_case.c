#include "cli/doctor/file_case.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/record/allocation.h"
#include "probe/file.h"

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

struct target file_case_target(struct arena *arena, const struct env_file *file,
                               struct file_environment *environment)
{
    const char *name = environment->name;
    struct target target = {
        .environment = environment->variables,
        .origin = file->shown,
        .is_shimmed = target_preloads_shim(environment->variables),
        .file = file,
        .place = environment,
    };

    if (!file->parsed.is_snapshot)
        target.origin = text_format(arena, "%s (%s%s%s)", file->shown, file->parsed.format,
                                    name ? ", " : "", name ? name : "");
    for (struct assignment **one = environment->assignments; *one; one++)
        if ((*one)->note && !(*one)->fault)
            lines_add(arena, &target.notes, "", (*one)->note);
    if (!environment->variables[0] && !environment->assignments[0] && !name)
        lines_add(arena, &target.notes, "", "The file sets no variable.");
    return target;
}

bool file_case_is_doubtful(const struct report *report)
{
    const struct file_environment *environment = report->target.place;
    const struct vendor *vendor = report->question.request.vendor;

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
    const struct vendor *vendor = report->question.request.vendor;

    if (!vendor || vendor_reads(vendor, name) || text_equal(name, ALLOCATION_VARIABLE))
        return true;
    FOR_EACH (container_variable, vendor->container_variables)
        if (text_equal(name, *container_variable))
            return report->target.place->scope.is_container;
    return false;
}

static void note_request(struct arena *arena, struct report *report)
{
    const struct scope *scope = &report->target.place->scope;
    const struct device_request *request = &scope->request;
    const struct vendor *vendor = report->question.request.vendor;
    const char *note = NULL;

    if (vendor && request->vendor && request->vendor != vendor)
        note = text_format(arena, "Line %d asks for %s devices, but this report is for %s.",
                           request->line, request->vendor->name, vendor->name);
    else if (scope->is_container && request->count)
        note =
            text_format(arena, "Line %d gives the container %d device%s. It numbers them from 0.",
                        request->line, request->count, request->count > 1 ? "s" : "");
    else if (scope->is_container && !request->line)
        note = "The file gives this container no device. The devices shown are those that it has "
               "if something else passes them in.";
    if (note)
        lines_add(arena, &report->target.notes, "", note);
}

void file_case_finish(struct arena *arena, struct report *report)
{
    struct file_environment *environment = report->target.place;
    const struct finding *findings = report->result.findings;

    report->has_unknown_devices = file_case_is_doubtful(report);
    for (struct assignment **one = environment->assignments; *one; one++)
        report->has_unknown_devices |= (*one)->unknown && decides_devices(report, (*one)->name);
    for (; findings; findings = findings->next)
        if (!report->has_unknown_devices || findings->code != FINDING_WRONG_VARIABLE)
            envfile_add_finding(arena, environment, findings);
    report->result.findings = NULL;
    for (const struct file_finding *one = environment->findings; one; one = one->next)
        findings_append(arena, &report->result.findings, &one->finding);
    /* The checks ran without the unknown masks, but it would be false to say that none is set. */
    if (report->has_unknown_devices || environment->is_scheduled)
        report->layers = NULL;
    if (environment->cannot_start)
        report->result.with_shim.count = 0;
    note_request(arena, report);
}
