/* `visshim doctor`: its options, and the steps of a report. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "cli/doctor/report.h"
#include "cli/output.h"
#include "probe/detect.h"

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
    REUSE_LIMIT = 64,
};

/* HOSTNAME in the examined environment. An allocation is valid only on the host that made it. */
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

/* `doctor 4242` is `doctor --pid 4242`, and `doctor job.sh` is `doctor --env-file job.sh`. */
static int read_operand(struct invocation *invocation)
{
    const char *operand = invocation->operands[0];
    const char *extra = operand ? invocation->operands[1] : NULL;
    const char **values = invocation->values;

    if (operand && (extra || values[FLAG_PID] || values[FLAG_ENV_FILE]))
        return command_fail(invocation, "unexpected argument \"%s\"; give one file or one process",
                            text_escape(invocation->arena, extra ? extra : operand));
    if (operand)
        values[*operand && !operand[strspn(operand, "0123456789")] ? FLAG_PID : FLAG_ENV_FILE] =
            operand;
    if (values[FLAG_FORMAT] && !values[FLAG_ENV_FILE])
        return command_fail(invocation, "--format needs a file");
    return check_exclusive(invocation, FLAG_ENV_FILE, FLAG_PID);
}

/* Reads --vendor or --assume into @p report. Returns 0 or an exit status. */
static int read_vendor(const struct invocation *invocation, struct report *report)
{
    const char *name = invocation->values[FLAG_VENDOR];
    const char *assumed = invocation->values[FLAG_ASSUME];

    if (assumed) {
        const char *colon = strchr(assumed, ':');
        int count = colon ? text_to_index(colon + 1) : -1;

        if (count < 0 || count > MASK_ENTRY_LIMIT)
            return command_fail(
                invocation,
                "--assume takes a vendor and a count of 0 to %d, as in amd:8, not \"%s\"",
                MASK_ENTRY_LIMIT, text_escape(report->arena, assumed));
        name = text_copy(report->arena, assumed, (size_t)(colon - assumed));
        report->request.assumed_count = count;
    }
    if (name)
        report_choose_vendor(report, command_vendor(invocation, name),
                             assumed ? "from --assume" : "from --vendor");
    report->machine.assumed = assumed ? report->request.vendor : NULL;
    return name && !report->request.vendor ? STATUS_TROUBLE : 0;
}

static void read_own_environment(struct report *report)
{
    char **started_with;

    report->is_shimmed = dlsym(RTLD_DEFAULT, "visshim_preload_finding") != NULL;
    /* The shim has already repaired `environ`. Only /proc/self/environ has every mask as typed. */
    if (report->is_shimmed && file_read_environment(report->arena, 0, &started_with) == 0)
        report->request.environment = started_with;
}

static void detect(struct report *report)
{
    if (report->request.vendor)
        return;

    struct detection detection = detect_vendor(report->arena, report->request.environment);
    report_choose_vendor(report, detection.vendor, detection.reason);
    FOR_EACH_VENDOR (rival)
        if (detection.rivals & vendor_bit(rival))
            json_add_text(report->notes, "The vendor could as well be %s: add --vendor %s.",
                          rival->name, rival->name);
}

static int fill_report(const struct invocation *invocation, struct report *report)
{
    struct arena *arena = report->arena;
    struct doctor_result *result = &report->result;

    report->request.is_assumed = report->machine.assumed;
    target_host = environment_get(report->request.environment, "HOSTNAME");
    if (target_host && report->origin)
        report->machine.host_name = target_host_name;

    int status = doctor_result_make(arena, &report->request, &report->machine, result);
    if (status < 0 || (status = doctor_result_add_without_shim(result)) < 0)
        return command_fail(invocation, "cannot ask the runtime: %s", strerror(-status));
    /* A finding may say what the shim does about it. Without the shim, that has not happened. */
    for (struct finding *each = result->findings; each; each = each->next)
        if (each->action && !report->is_shimmed)
            finding_set_action(arena, each, text_join(arena, "Once preloaded, ", each->action, ""));
    report->layers = json_array();
    if (report->request.vendor)
        limits_add(report);
    return 0;
}

static bool asks_the_same(const struct report *one, const struct report *other)
{
    char *const *first = one->request.environment;
    char *const *second = other->request.environment;

    while (*first && text_equal(*first, *second))
        first++, second++;
    return !*first && !*second && one->machine.assumed == other->machine.assumed &&
           one->request.vendor == other->request.vendor &&
           one->request.assumed_count == other->request.assumed_count;
}

/* Reuses the result of an equal environment: a driver takes seconds to start for each one. */
static int fill_or_reuse(const struct invocation *invocation, struct report *reports, int index)
{
    struct report *report = &reports[index];

    for (int i = index - 1; i >= 0 && i >= index - REUSE_LIMIT; i--) {
        if (!asks_the_same(&reports[i], report))
            continue;
        report->result = reports[i].result;
        report->layers = reports[i].layers;
        return 0;
    }
    return fill_report(invocation, report);
}

/* Each environment of the file gets a copy of the @p blank report. */
static int examine_file(const struct invocation *invocation, const struct report *blank)
{
    struct env_file file;
    int count = 0;
    int status = file_case_read(invocation, invocation->values[FLAG_ENV_FILE],
                                invocation->values[FLAG_FORMAT], &file);

    if (status)
        return status;

    struct report *reports =
        must_alloc(blank->arena, (size_t)file.parsed.environment_count, sizeof(*reports));
    for (struct file_environment *one = file.parsed.environments; one; one = one->next) {
        struct report *report = &reports[count];

        *report = *blank;
        report->file = &file;
        report->notes = json_array();
        file_case_start(report, one);
        detect(report);
        file_case_check_request(report);
        if ((status = fill_or_reuse(invocation, reports, count++)))
            return status;
    }
    for (int i = 0; i < count; i++)
        file_case_finish(&reports[i]);
    return file_report_print(reports, count, invocation->values[FLAG_JSON]);
}

static int examine_process(const struct invocation *invocation, struct report *report)
{
    const char *pid = invocation->values[FLAG_PID];

    if (!pid)
        read_own_environment(report);
    else if (running_read(invocation, pid, report))
        return STATUS_TROUBLE;
    detect(report);
    if (fill_report(invocation, report))
        return STATUS_TROUBLE;
    if (pid)
        running_finish(report);
    else
        notebook_check(report);
    report_note_no_device(report);
    if (invocation->values[FLAG_JSON]) {
        json_print(report_json(report));
    } else {
        report_print_text(report);
        output_verdict(report->result.findings);
    }
    return report->result.findings ? STATUS_FINDINGS : 0;
}

/* Prints a finding's section of docs/findings.md, which the build turns into these rows. */
static int explain(const struct invocation *invocation, const char *code)
{
    static const char *const sections[][2] = {
#include "explanations.inc"
    };

    if (command_keyword(invocation, "finding", FINDING_NAMES, code) < 0)
        return STATUS_TROUBLE;
    for (size_t i = 0; i < LENGTH(sections); i++) {
        if (text_equal_loosely(code, sections[i][0])) {
            output_heading(sections[i][0]);
            output_item("", 2, sections[i][1]);
        }
    }
    return 0;
}

static int doctor_main(const struct invocation *typed)
{
    struct invocation invocation = *typed;
    struct report report = {
        .arena = typed->arena,
        .request = {NULL, environ, .describe = true},
        .machine = this_machine,
        .notes = json_array(),
    };

    if (typed->values[FLAG_EXPLAIN])
        return explain(typed, typed->values[FLAG_EXPLAIN]);
    if (read_operand(&invocation) || check_exclusive(typed, FLAG_VENDOR, FLAG_ASSUME) ||
        command_seconds(typed, FLAG_TIMEOUT, &report.request.timeout_ms) ||
        read_vendor(typed, &report))
        return STATUS_TROUBLE;
    return invocation.values[FLAG_ENV_FILE] ? examine_file(&invocation, &report)
                                            : examine_process(&invocation, &report);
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
