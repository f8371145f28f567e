#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/doctor/file_case.h"
#include "cli/output.h"
#include "probe/detect.h"
#include "util/machine.h"

enum {
    FLAG_VENDOR,
    FLAG_ASSUME,
    FLAG_ENV_FILE,
    FLAG_FORMAT,
    FLAG_PID,
    FLAG_TIMEOUT,
    FLAG_JSON,
    FLAG_EXPLAIN,
};

enum {
    RECALL_LIMIT = 64,
};

/* An allocation holds on one host, and a container's environment carries that host's name. */
static const char *target_host;

static const char *target_host_name(struct arena *memory)
{
    (void)memory;
    return target_host;
}

static int check_exclusive(const struct invocation *invocation, int one, int other)
{
    const struct flag *flags = invocation->command->flags;

    if (invocation->values[one] && invocation->values[other])
        return command_fail(invocation, "give --%s or --%s, not both", flags[one].name,
                            flags[other].name);
    return 0;
}

static int read_target(const struct invocation *invocation, struct target *target)
{
    if (!invocation->values[FLAG_PID]) {
        target_from_self(invocation->arena, target);
        return 0;
    }

    int status = target_from_process(invocation, invocation->values[FLAG_PID], target);
    if (status == 0) {
        running_read(invocation->arena, target);
        target_note_process(invocation->arena, target);
    }
    return status;
}

static struct mapped_runtime *find_mapped(struct arena *arena, const struct process *process)
{
    struct mapped_runtime *first = NULL;
    struct mapped_runtime **end = &first;

    for (const struct elf_file *library = process->libraries; library; library = library->next) {
        FOR_EACH (api, library->binary.offers) {
            if (!(*end = arena_alloc(arena, sizeof(**end))))
                return first;
            **end = (struct mapped_runtime){
                .api = *api,
                .vendor = elf_file_vendor(process->libraries, library, *api, process->environment),
                .path = library->path,
            };
            end = &(*end)->next;
        }
    }
    return first;
}

/* Loading what another process names would run its code with our rights. */
static void note_other_runtime(struct arena *arena, struct report *report)
{
    const char *asked = report->result.unmasked.library;
    char real_path[PATH_MAX];

    if (!report->mapped || report->question.machine->assumed)
        return;
    for (const struct mapped_runtime *mapped = report->mapped; mapped; mapped = mapped->next)
        if (asked && text_equal(mapped->path, realpath(asked, real_path)))
            return;
    lines_add(arena, &report->target.notes, "",
              "The process uses another runtime than the one that doctor looked for. To ask that "
              "one, put its directory in doctor's LD_LIBRARY_PATH.");
}

static int read_assumption(const struct invocation *invocation, struct question *question)
{
    struct arena *arena = invocation->arena;
    const char *typed = invocation->values[FLAG_ASSUME];
    const char *colon = strchr(typed, ':');
    int count = colon ? text_to_index(colon + 1) : -1;

    if (count < 0 || count > MASK_ENTRY_LIMIT)
        return command_fail(invocation,
                            "--assume takes a vendor and a count of 0 to %d, as in amd:8, not "
                            "\"%s\"",
                            MASK_ENTRY_LIMIT, text_escape(arena, typed));
    question->request.assumed_count = count;
    question->request.vendor =
        command_vendor(invocation, text_copy(arena, typed, (size_t)(colon - typed)));
    return question->request.vendor ? 0 : STATUS_TROUBLE;
}

static void detect(struct arena *arena, struct report *report)
{
    struct detection detection = detect_vendor(arena, report->target.environment);

    report->question.request.vendor = detection.vendor;
    report->vendor_reason = detection.reason;
    FOR_EACH_VENDOR (rival)
        if (detection.rivals & vendor_bit(rival))
            lines_add(arena, &report->target.notes, "",
                      text_format(arena, "The vendor could as well be %s: add --vendor %s.",
                                  rival->name, rival->name));
}

static int choose_vendor(const struct invocation *invocation, struct report *report)
{
    const struct vendor **vendor = &report->question.request.vendor;

    if (invocation->values[FLAG_ASSUME]) {
        report->vendor_reason = "from --assume";
        return read_assumption(invocation, &report->question);
    }
    if (invocation->values[FLAG_VENDOR]) {
        report->vendor_reason = "from --vendor";
        *vendor = command_vendor(invocation, invocation->values[FLAG_VENDOR]);
        return *vendor ? 0 : STATUS_TROUBLE;
    }
    if (report->target.file && report->target.place->scope.request.vendor) {
        const struct device_request *asked = &report->target.place->scope.request;

        report->vendor_reason =
            text_format(invocation->arena, "line %d asks for its devices", asked->line);
        *vendor = asked->vendor;
    } else if (report->target.record && vendor_find(report->target.record->runtimes->vendor)) {
        report->vendor_reason = "the process says so";
        *vendor = vendor_find(report->target.record->runtimes->vendor);
    } else if (report->mapped) {
        report->vendor_reason = "the process has mapped its runtime";
        *vendor = report->mapped->vendor;
    } else {
        detect(invocation->arena, report);
    }
    if (!*vendor && report->target.file && report->target.place->scope.request.is_job) {
        const struct assignment *first = report->target.place->assignments[0];

        report->vendor_reason = "assumed for the job, since this machine has no runtime";
        *vendor = vendor_reading(
            first && vendor_reading(first->name) ? first->name : vendor_variable(&unknown_vendor));
    }
    return 0;
}

static int read_options(const struct invocation *invocation, struct question *question)
{
    int status;

    *question = (struct question){
        .request = {.describe = true, .timeout_ms = PROBE_DEFAULT_TIMEOUT_MS},
        .asks_without_shim = true,
    };
    if ((status = check_exclusive(invocation, FLAG_VENDOR, FLAG_ASSUME)) ||
        (status = check_exclusive(invocation, FLAG_ENV_FILE, FLAG_PID)))
        return status;
    return command_seconds(invocation, FLAG_TIMEOUT, &question->request.timeout_ms);
}

/* Fills in the question of a report that has its target. */
static int complete_question(const struct invocation *invocation, struct report *report)
{
    struct arena *arena = invocation->arena;
    struct probe_request *request = &report->question.request;
    struct machine *machine = &report->machine;

    *machine = this_machine;
    report->question.machine = machine;
    request->environment = report->target.environment;
    if (report->target.process)
        report->mapped = find_mapped(arena, report->target.process);

    int status = choose_vendor(invocation, report);
    if (status)
        return status;

    /* A container or a job numbers its devices from 0, so it is a machine of its own. */
    int given = 0;
    if (report->target.file && request->vendor)
        given =
            envfile_check_request(arena, report->target.place, request->vendor,
                                  invocation->values[FLAG_ASSUME] ? request->assumed_count : -1);
    if (given > 0)
        request->assumed_count = given;
    if (given > 0 || invocation->values[FLAG_ASSUME])
        machine->assumed = request->vendor;
    target_host = environment_get(report->target.environment, "HOSTNAME");
    if (target_host && report->target.origin)
        machine->host_name = target_host_name;
    return 0;
}

static int answer(const struct invocation *invocation, struct report *report)
{
    struct arena *arena = invocation->arena;
    struct doctor_result *result = &report->result;
    int status = doctor_result_make(arena, &report->question, result);

    if (status < 0)
        return command_fail(invocation, "cannot ask the runtime: %s", strerror(-status));
    /* The findings are a prediction for the shim, which may not be there to act on them. */
    for (struct finding *each = result->findings; each; each = each->next)
        if (each->action && !report->target.is_shimmed)
            finding_set_action(arena, each, text_join(arena, "Once preloaded, ", each->action, ""));
    note_other_runtime(arena, report);
    report->layers = limits_make(arena, result);
    if (report->target.process)
        running_correct(arena, &report->target, report->question.request.vendor, result);
    else if (!report->target.file)
        notebook_check(arena, report);
    if (report->target.is_wiped && !report->target.record)
        report->has_unknown_devices = true;
    findings_copy(arena, &result->findings, report->target.findings);
    return 0;
}

static bool asks_the_same(const struct report *one, const struct report *other)
{
    char *const *first = one->target.environment;
    char *const *second = other->target.environment;

    while (*first && text_equal(*first, *second))
        first++, second++;
    return !*first && !*second && one->machine.assumed == other->machine.assumed &&
           one->question.request.vendor == other->question.request.vendor &&
           one->question.request.assumed_count == other->question.request.assumed_count;
}

/* A real driver takes seconds to start, and a sweep runs many commands under a few masks. */
static int answer_or_recall(const struct invocation *invocation, struct report *reports, int index)
{
    struct report *report = &reports[index];

    for (int i = index - 1; i >= 0 && i >= index - RECALL_LIMIT; i--) {
        if (!asks_the_same(&reports[i], report))
            continue;
        report->result = reports[i].result;
        report->layers = reports[i].layers;
        return 0;
    }
    return answer(invocation, report);
}

static int examine_file(const struct invocation *invocation, const struct question *question)
{
    struct arena *arena = invocation->arena;
    struct env_file file;
    int status = file_case_read(invocation, invocation->values[FLAG_ENV_FILE],
                                invocation->values[FLAG_FORMAT], &file);

    if (status)
        return status;

    struct report *reports =
        arena_alloc(arena, (size_t)file.parsed.environment_count * sizeof(*reports));
    bool has_findings = false;
    int count = 0;

    if (!reports)
        return STATUS_TROUBLE;
    for (struct file_environment *one = file.parsed.environments; one; one = one->next) {
        struct report *report = &reports[count];

        report->question = *question;
        report->target = file_case_target(arena, &file, one);
        if ((status = complete_question(invocation, report)) ||
            (status = answer_or_recall(invocation, reports, count++)))
            return status;
    }
    for (int i = 0; i < count; i++) {
        file_case_finish(arena, &reports[i]);
        has_findings |= reports[i].result.findings != NULL;
    }
    if (invocation->values[FLAG_JSON])
        file_report_print_json(arena, reports, count);
    else
        file_report_print_text(arena, reports, count);
    return has_findings ? STATUS_FINDINGS : file.parsed.unread.count ? STATUS_TROUBLE : 0;
}

/* `doctor 4242` is `doctor --pid 4242`, and `doctor job.sh` is `doctor --env-file job.sh`. */
static int read_operand(struct invocation *invocation)
{
    const char *operand = invocation->operands[0];
    const char **values = invocation->values;

    if (operand && (invocation->operands[1] || values[FLAG_PID] || values[FLAG_ENV_FILE]))
        return command_fail(invocation, "unexpected argument \"%s\"; give one file or one process",
                            text_escape(invocation->arena, invocation->operands[1]
                                                               ? invocation->operands[1]
                                                               : operand));
    if (operand)
        values[*operand && !operand[strspn(operand, "0123456789")] ? FLAG_PID : FLAG_ENV_FILE] =
            operand;
    if (values[FLAG_FORMAT] && !values[FLAG_ENV_FILE])
        return command_fail(invocation, "--format needs a file");
    return 0;
}

static int doctor_main(const struct invocation *typed)
{
    struct invocation *invocation = &(struct invocation){0};
    struct arena *arena = typed->arena;
    struct report report = {0};

    *invocation = *typed;
    if (invocation->values[FLAG_EXPLAIN])
        return explain(invocation, invocation->values[FLAG_EXPLAIN]);

    int status;
    if ((status = read_operand(invocation)) ||
        (status = read_options(invocation, &report.question)))
        return status;
    json_use_arena(arena);
    if (invocation->values[FLAG_ENV_FILE])
        return examine_file(invocation, &report.question);
    if ((status = read_target(invocation, &report.target)) ||
        (status = complete_question(invocation, &report)) || (status = answer(invocation, &report)))
        return status;

    if (invocation->values[FLAG_JSON]) {
        json_print(report_json(arena, &report));
    } else {
        report_print_text(arena, &report);
        output_verdict(report.result.findings);
    }
    return report.result.findings ? STATUS_FINDINGS : 0;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Explain which devices a program would see, and why.",
    .description = "Shows the vendor, each layer that narrows the devices, the devices that are "
                   "left with and without the shim, and a fix for each fault. The runtime is asked "
                   "in a child process, so one that hangs or crashes is a finding.\n\n"
                   "Exits 0 with no finding, 1 with findings, and 2 if it could not do its job.",
    .examples = "HIP_VISIBLE_DEVICES=0-3 visshim doctor\n"
                "visshim doctor --assume nvidia:8 job.sbatch\n"
                "visshim doctor 4242\n",
    .flags =
        {
            [FLAG_VENDOR] = {"vendor", "VENDOR", "Skip detection and use this vendor."},
            [FLAG_ASSUME] = {"assume", "VENDOR:N",
                             "Answer for a machine with N devices, with no runtime."},
            [FLAG_ENV_FILE] = {"env-file", "FILE",
                               "Check the masks that FILE sets: a script, an env file, a systemd "
                               "unit, a Dockerfile, a Compose file, a Kubernetes manifest or "
                               "launch.json. - is standard input. It is never executed."},
            [FLAG_FORMAT] = {"format", ENVFILE_FORMATS,
                             "The format of FILE, where its name and first line do not tell it."},
            [FLAG_PID] = {"pid", "PID", "Examine a running process."},
            [FLAG_TIMEOUT] = {"timeout", "SECONDS", TIMEOUT_HELP},
            [FLAG_JSON] = {"json", NULL, "Print one JSON object."},
            [FLAG_EXPLAIN] = {"explain", "CODE", "Print the documentation of a finding."},
        },
    .operands = OPERANDS_ANY,
    .operand_name = "FILE",
    .trouble_status = STATUS_TROUBLE,
    .main = doctor_main,
};
