/* `doctor PID`: what the shim has recorded in a running process overrules doctor's prediction. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/doctor/report.h"
#include "cli/ps/processes.h"

static char *const *with_recorded_masks(struct arena *arena, char *const *started_with,
                                        const struct record_runtime *runtime)
{
    struct edit *edits = NULL;

    for (char **entry = environment_masks(arena, started_with); entry && *entry; entry++)
        edits_set(arena, &edits, entry_name(arena, *entry), NULL);
    for (char **entry = runtime->variables; *entry; entry++)
        edits_set(arena, &edits, entry_name(arena, *entry), strchr(*entry, '=') + 1);
    return environment_edit(arena, started_with, edits);
}

/* Takes the masks from the process's record. If it has no record, adds a note that says why. */
static void apply_record(struct report *report)
{
    struct arena *arena = report->arena;
    struct record *record = must_alloc(arena, 1, sizeof *record);
    struct descriptor *descriptors = NULL;
    struct owner owner = {0};
    int status = -ENOENT;

    if (owner_read(arena, report->process->pid, &owner) == 0 &&
        descriptors_read(arena, owner.thread, &descriptors) == 0)
        status = descriptors_record(arena, &owner, descriptors, record);
    report->is_wiped = owner_has_wiped_environment(arena, owner.thread);
    if (status == 0 && record->runtimes) {
        report->record = record;
        report->request.environment =
            with_recorded_masks(arena, report->process->environment, record->runtimes);
        history_add(report);
        return;
    }

    const char *cause = record_fault_text(status ? status : -ENOENT);
    if (!cause)
        cause = report->is_shimmed ? "it has not called a runtime yet, or could not keep a record"
                                   : "it runs without the shim";
    json_add_text(report->notes,
                  "The process has no record of its devices: %s. This report is about the "
                  "variables that it started with. If it changed them later, as with "
                  "os.environ[...] = ..., it may be on other devices.",
                  cause);
    if (report->process->has_other_mounts)
        json_add_text(
            report->notes,
            "The process has its own mounts, as in a container, and may have other devices "
            "than those shown. Run doctor inside it, or add --assume.");
}

static void read_runtimes(struct report *report)
{
    const struct process *process = report->process;

    if (report->record)
        report_choose_vendor(report, vendor_find(report->record->runtimes->vendor),
                             "the process says so");
    report->runtimes = json_array();
    for (const struct elf_file *library = process->libraries; library; library = library->next) {
        FOR_EACH (api, library->binary.offers) {
            const struct vendor *vendor =
                elf_file_vendor(process->libraries, library, *api, process->environment);

            report_choose_vendor(report, vendor, "the process has mapped its runtime");
            json_array_append_new(report->runtimes,
                                  json_pack("{ss ss so}", "api", (*api)->name, "vendor",
                                            vendor->name, "path", json_text(library->path)));
        }
    }
}

int running_read(const struct invocation *invocation, const char *pid, struct report *report)
{
    struct arena *arena = report->arena;
    struct process *process = must_alloc(arena, 1, sizeof(*process));
    int number = text_to_index(pid);

    if (number <= 0)
        return command_fail(invocation, "--pid takes a process number, not \"%s\"",
                            text_escape(arena, pid));

    int status = process_read(arena, number, process);
    if (status == -ESRCH)
        return command_fail(invocation, "no program is running as process %d", number);
    if (status < 0)
        return command_fail(invocation, "cannot read process %d: %s%s", number, strerror(-status),
                            status == -EACCES ? "; run doctor as its user, or as root" : "");
    report->process = process;
    report->request.environment = process->environment;
    report->origin = text_format(arena, "process %d (%s)", number, process->name);
    report->is_shimmed = process->has_shim;
    apply_record(report);
    read_runtimes(report);
    return 0;
}

/* Notes if the process uses another runtime. To load it would run its code with our rights. */
static void note_other_runtime(struct report *report)
{
    const char *asked = report->result.unmasked.library;
    char real_path[PATH_MAX];

    if (json_array_size(report->runtimes) == 0 || report->machine.assumed)
        return;
    for (const struct elf_file *library = report->process->libraries; library;
         library = library->next)
        if (asked && text_equal(library->name, realpath(asked, real_path)))
            return;
    json_add_text(
        report->notes,
        "The process uses another runtime than the one that doctor looked for. To ask that "
        "one, put its directory in doctor's LD_LIBRARY_PATH.");
}

/* "0-2" and "0,1,2", before and after a repair, are the same mask. */
static bool is_same_mask(struct arena *arena, const struct vendor *vendor, const char *one,
                         const char *other)
{
    struct mask first = mask_parse(arena, one, vendor);
    struct mask second = mask_parse(arena, other, vendor);

    return mask_equal(&first, &second);
}

static void note_mask_changes(struct report *report, const struct vendor *vendor)
{
    struct arena *arena = report->arena;

    FOR_EACH_MASK_NAME (name, vendor) {
        const char *in_force = environment_get(report->result.typed, name);
        const char *at_start = environment_get(report->process->environment, name);
        const char *ours = environment_get(environ, name);

        if (report->record && !report->is_wiped &&
            !is_same_mask(arena, vendor, at_start, in_force) &&
            !is_same_mask(arena, vendor, at_start,
                          environment_get(report->request.environment, name)))
            json_add_text(
                report->notes, "The process started with %s, but its runtime started with %s.",
                text_assignment(arena, name, at_start), text_assignment(arena, name, in_force));
        if (ours && !in_force && (report->record || !report->is_wiped))
            json_add_text(report->notes,
                          "%s is set in this shell, but not in the process. A service or a "
                          "container does not get your shell's variables.",
                          text_assignment(arena, name, ours));
    }
}

/* A recorded @p device, with the name and UUID of our runtime's only device at that address. */
static struct visible_device describe_recorded(struct arena *arena, const struct probe *unmasked,
                                               const struct record_device *device)
{
    const char *address = device->pci_address;
    struct device *bare = must_alloc(arena, 1, sizeof *bare);
    int found = address ? probe_find_device(unmasked, address, NULL) : -1;

    if (found >= 0 && !device->partition)
        return (struct visible_device){device->physical < 0 ? found : device->physical,
                                       &unmasked->devices[found]};
    snprintf(bare->pci_address, sizeof bare->pci_address, "%s", address ? address : "");
    return (struct visible_device){device->physical, bare};
}

static void copy_finding(struct arena *arena, struct finding **findings,
                         const struct record_finding *recorded)
{
    enum finding_code code = 0;

    while (code < FINDING_CODE_COUNT && !text_equal(finding_name(code), recorded->code))
        code++;

    struct finding *added =
        code < FINDING_CODE_COUNT
            ? findings_add(arena, findings, code, recorded->message, recorded->fix)
            : findings_add(arena, findings, FINDING_PROCESS_UNKNOWN,
                           text_format(arena, "a later version of visshim reports %s: %s",
                                       recorded->code, recorded->message),
                           recorded->fix);
    if (added)
        added->refuses = recorded->refuses;
}

/*
 * The recorded findings, and those about the order of devices, which only doctor can see. Doctor's
 * other findings may come from its own runtime and driver, so they are left out.
 */
static struct finding *findings_of(struct arena *arena, const struct report *report)
{
    const struct finding *predicted = report->result.findings;
    struct finding *findings = NULL;

    for (const struct record_finding *each = report->record->findings; each; each = each->next)
        copy_finding(arena, &findings, each);
    for (; predicted && !report->process->has_other_mounts; predicted = predicted->next)
        if (predicted->code == FINDING_ORDER_IGNORED || predicted->code == FINDING_DEVICE_ORDER)
            findings_append(arena, &findings, predicted);
    return findings;
}

static void check_overlaps(struct report *report)
{
    struct arena *arena = report->arena;
    int pid = report->process->pid;
    struct process_table processes;

    if (process_table_read(arena, &processes) != 0 ||
        !process_table_include(arena, &processes, pid, NULL))
        return;

    const char *gap = process_table_gap(arena, &processes);
    if (gap)
        json_add_text(report->notes, "Another job may be on these devices too: %s.", gap);
    for (const struct overlap *each = overlaps_find(arena, &processes); each; each = each->next) {
        const char *others = each->is_certain ? overlap_clients(arena, each, pid) : "";

        if (*others)
            findings_add(arena, &report->result.findings, FINDING_DEVICE_OVERLAP,
                         text_format(arena, "%s is used by this process, and also by %s",
                                     overlap_device(arena, each), others),
                         "visshim ps  # shows the devices of every job");
    }
}

static void check_process(struct report *report)
{
    struct arena *arena = report->arena;
    struct finding **findings = &report->result.findings;

    if (report->has_unknown_devices)
        findings_add(arena, findings, FINDING_PROCESS_UNKNOWN,
                     "the mask of the process cannot be known. It keeps no record, and it has "
                     "overwritten its environment, as programs do that set their title",
                     "visshim run -- COMMAND  # the shim then keeps a record");
    if (report->record && report->record->is_partial)
        findings_add(arena, findings, FINDING_PROCESS_UNKNOWN,
                     "the record of the process is full, so some findings may be missing",
                     "read what the process has written to stderr, or to VISSHIM_LOG_FILE");
    if (!report->is_shimmed && environment_preloads_shim(report->process->environment))
        findings_add(arena, findings, FINDING_NOT_HOOKED,
                     "LD_PRELOAD names the shim, but the process has not loaded it: the path is "
                     "wrong, or the program is static or setuid",
                     text_format(arena, "visshim inspect /proc/%d/exe", report->process->pid));
}

void running_finish(struct report *report)
{
    struct arena *arena = report->arena;
    struct doctor_result *result = &report->result;
    const struct vendor *vendor = report->request.vendor;
    const struct record_runtime *runtime =
        vendor && report->record ? report->record->runtimes : NULL;

    while (runtime && !text_equal(runtime->vendor, vendor->name))
        runtime = runtime->next;
    note_other_runtime(report);
    if (vendor)
        note_mask_changes(report, vendor);
    report->has_unknown_devices = report->is_wiped && !report->record;
    if (runtime || report->has_unknown_devices)
        result->with_shim = devices_make(arena, runtime ? runtime->device_count : 0);
    if (runtime) {
        for (int logical = 0; logical < runtime->device_count; logical++)
            result->with_shim.devices[logical] =
                describe_recorded(arena, &result->unmasked, &runtime->devices[logical]);
        result->prediction.numbering.state = runtime->state;
        result->findings = findings_of(arena, report);
    }
    /* The comparison means nothing if the process is in a container, or its mask is unknown. */
    if (runtime ? report->process->has_other_mounts : report->is_wiped)
        result->differs_without_shim = false;
    check_overlaps(report);
    check_process(report);
}
