/* What a running process has recorded about itself, which outweighs what doctor would predict. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/doctor/report.h"
#include "cli/ps/processes.h"
#include "registry/vendor.h"

static void note(struct arena *arena, struct target *target, const char *text)
{
    lines_add(arena, &target->notes, "", text);
}

static void add_unknown(struct arena *arena, struct target *target, const char *message,
                        const char *fix)
{
    findings_add(arena, &target->findings, FINDING_PROCESS_UNKNOWN, message, fix);
}

static const struct record_runtime *running_runtime(const struct target *target,
                                                    const struct vendor *vendor)
{
    const struct record_runtime *each = target->record ? target->record->runtimes : NULL;

    while (each && !text_equal(each->vendor, vendor->name))
        each = each->next;
    return each;
}

static char *const *put_in_force(struct arena *arena, char *const *started_with,
                                 const struct record_runtime *runtime)
{
    struct edit *edits = NULL;

    for (char **entry = environment_masks(arena, started_with); entry && *entry; entry++)
        edits_set(arena, &edits, entry_name(arena, *entry), NULL);
    for (char **entry = runtime->variables; *entry; entry++)
        edits_set(arena, &edits, entry_name(arena, *entry), strchr(*entry, '=') + 1);
    return environment_edit(arena, started_with, edits);
}

static void note_no_record(struct arena *arena, struct target *target, int status)
{
    const char *cause = record_fault_text(status);

    if (!cause)
        cause = target->is_shimmed ? "it has not called a runtime yet, or could not keep a record"
                                   : "it runs without the shim";
    note(arena, target,
         text_format(arena,
                     "The process has no record of its devices: %s. This report is about the "
                     "variables that it started with. If it changed them later, as with "
                     "os.environ[...] = ..., it may be on other devices.",
                     cause));
    if (target->is_wiped)
        add_unknown(
            arena, target,
            "the mask of the process cannot be known. It keeps no record, and it has overwritten "
            "its environment, as programs do that set their title",
            "visshim run -- COMMAND  # the shim then keeps a record");
}

void running_read(struct arena *arena, struct target *target)
{
    struct record *record = arena_alloc(arena, sizeof *record);
    struct descriptor *descriptors = NULL;
    struct owner owner = {0};
    int status = -ENOENT;

    if (record && owner_read(arena, target->process->pid, &owner) == 0 &&
        descriptors_read(arena, owner.thread, &descriptors) == 0)
        status = descriptors_record(arena, &owner, descriptors, record);
    target->is_wiped = owner_has_wiped_environment(arena, owner.thread);
    if (status != 0 || !record->runtimes) {
        note_no_record(arena, target, status ? status : -ENOENT);
        return;
    }
    target->record = record;
    target->environment = put_in_force(arena, target->environment, record->runtimes);
    if (record->is_partial)
        add_unknown(arena, target,
                    "the record of the process is full, so some findings may be missing",
                    "read what the process has written to stderr, or to VISSHIM_LOG_FILE");
}

/* "0-2" and "0,1,2", before and after a repair, are the same mask. */
static bool is_same_mask(struct arena *arena, const struct vendor *vendor, const char *one,
                         const char *other)
{
    struct mask first = mask_parse(arena, one, vendor);
    struct mask second = mask_parse(arena, other, vendor);

    return mask_equal(&first, &second);
}

static void compare_masks(struct arena *arena, struct target *target, const struct vendor *vendor,
                          char *const *typed)
{
    FOR_EACH_MASK_NAME (name, vendor) {
        const char *in_force = environment_get(typed, name);
        const char *at_start = environment_get(target->process->environment, name);
        const char *ours = environment_get(environ, name);

        if (target->record && !target->is_wiped &&
            !is_same_mask(arena, vendor, at_start, in_force) &&
            !is_same_mask(arena, vendor, at_start, environment_get(target->environment, name)))
            note(arena, target,
                 text_format(arena, "The process started with %s, but its runtime started with %s.",
                             text_assignment(arena, name, at_start),
                             text_assignment(arena, name, in_force)));
        if (ours && !in_force && (target->record || !target->is_wiped))
            note(arena, target,
                 text_format(arena,
                             "%s is set in this shell, but not in the process. A service or a "
                             "container does not get your shell's variables.",
                             text_assignment(arena, name, ours)));
    }
}

static const struct device *find_description(struct arena *arena, const struct probe *unmasked,
                                             const struct record_device *device, int *physical)
{
    static const struct device undescribed;
    const char *address = device->pci_address;
    const struct device *found = NULL;
    int matches = 0;

    for (int i = 0; address && unmasked->devices && i < unmasked->answer.count; i++) {
        if (strcasecmp(unmasked->devices[i].pci_address, address) == 0) {
            found = &unmasked->devices[i];
            matches++;
        }
    }
    if (matches == 1 && !device->partition) {
        if (*physical < 0)
            *physical = (int)(found - unmasked->devices);
        return found;
    }

    struct device *bare = arena_alloc(arena, sizeof *bare);
    if (!bare || !address)
        return &undescribed;
    snprintf(bare->pci_address, sizeof bare->pci_address, "%s", address);
    return bare;
}

static struct device_list devices_of(struct arena *arena, const struct record_runtime *runtime,
                                     const struct probe *unmasked)
{
    int count = runtime->device_count;
    struct visible_device *devices = arena_alloc(arena, (size_t)count * sizeof *devices);

    for (int logical = 0; devices && logical < count; logical++) {
        struct visible_device *device = &devices[logical];

        device->physical = runtime->devices[logical].physical;
        device->description =
            find_description(arena, unmasked, &runtime->devices[logical], &device->physical);
    }
    return (struct device_list){devices ? count : 0, devices};
}

static void add_recorded(struct arena *arena, struct finding **findings,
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
static struct finding *findings_of(struct arena *arena, const struct target *target,
                                   const struct finding *predicted)
{
    struct finding *findings = NULL;

    for (const struct record_finding *each = target->record->findings; each; each = each->next)
        add_recorded(arena, &findings, each);
    for (; predicted && !target->process->has_other_mounts; predicted = predicted->next)
        if (predicted->code == FINDING_ORDER_IGNORED || predicted->code == FINDING_DEVICE_ORDER)
            findings_append(arena, &findings, predicted);
    return findings;
}

static void check_overlaps(struct arena *arena, struct target *target, struct finding **findings)
{
    int pid = target->process->pid;
    struct process_table processes;

    if (process_table_read(arena, &processes) != 0 ||
        !process_table_include(arena, &processes, pid, NULL))
        return;

    const char *gap = process_table_gap(arena, &processes);
    if (gap)
        note(arena, target,
             text_join(arena, "Another job may be on these devices too: ", gap, "."));
    for (const struct overlap *each = overlaps_find(arena, &processes); each; each = each->next) {
        const char *others = each->is_certain ? overlap_clients(arena, each, pid) : "";

        if (*others)
            findings_add(arena, findings, FINDING_DEVICE_OVERLAP,
                         text_format(arena, "%s is used by this process, and also by %s",
                                     overlap_device(arena, each), others),
                         "visshim ps  # shows the devices of every job");
    }
}

void running_correct(struct arena *arena, struct target *target, const struct vendor *vendor,
                     struct doctor_result *result)
{
    const struct record_runtime *runtime = vendor ? running_runtime(target, vendor) : NULL;

    if (vendor)
        compare_masks(arena, target, vendor, result->typed);
    if (runtime) {
        result->with_shim = devices_of(arena, runtime, &result->unmasked);
        result->prediction.numbering.state = runtime->state;
        result->findings = findings_of(arena, target, result->findings);
    } else if (target->is_wiped && !target->record) {
        result->with_shim.count = 0;
    }
    /* Doctor's runtime has other devices than the process's, or no mask to go by. */
    if (runtime ? target->process->has_other_mounts : target->is_wiped)
        result->differs_without_shim = false;
    check_overlaps(arena, target, &result->findings);
}

static const char *show_call(struct arena *arena, const struct record_call *call)
{
    return text_format(arena, "%s, in %s", call->function ? call->function : "a call",
                       call->library ? call->library : "code that is in no file");
}

static const char *show_threads(struct arena *arena, const struct record_runtime *runtime)
{
    const char *text = "";

    for (int i = 0; i < runtime->thread_count; i++)
        text = text_format(arena, "%s%sthread %d moved to logical %d", text, i ? ", " : "",
                           runtime->threads[i].id, runtime->threads[i].logical);
    if (runtime->thread_count == RECORD_THREAD_LIMIT)
        return text_join(arena, text, "; later ones are not recorded", "");
    return *text ? text : "the shim has moved none";
}

static void add_uses(struct arena *arena, struct line **lines, const struct record_runtime *runtime)
{
    bool has_used = false;

    for (int logical = 0; logical < runtime->device_count; logical++) {
        const struct record_device *device = &runtime->devices[logical];
        const char *physical =
            device->physical < 0 ? "" : text_format(arena, " (physical %d)", device->physical);

        if (device->is_used)
            lines_add(arena, lines, "used",
                      text_format(arena, "logical %d%s, first by %s", logical, physical,
                                  show_call(arena, &device->first_use)));
        has_used |= device->is_used;
    }
    if (!has_used)
        lines_add(arena, lines, "used",
                  runtime->sees_uses ? "no device yet" : "not known for this vendor");
}

struct line *running_lines(struct arena *arena, const struct record *record)
{
    struct line *lines = NULL;

    if (record->job)
        lines_add(arena, &lines, "job", record->job);
    for (const struct record_runtime *each = record->runtimes; each; each = each->next) {
        lines_add(arena, &lines, "started",
                  text_join(arena, each->vendor, ", by ", show_call(arena, &each->initialiser)));
        lines_add(arena, &lines, "mask", each->mask ? each->mask : "none");
        add_uses(arena, &lines, each);
        lines_add(arena, &lines, "threads", show_threads(arena, each));
    }
    return lines;
}

static json_t *json_call(const struct record_call *call)
{
    return json_pack("{ss? ss?}", "function", call->function, "library", call->library);
}

static json_t *json_recorded(const struct record_runtime *runtime)
{
    json_t *used = runtime->sees_uses ? json_array() : json_null();
    json_t *threads = json_array();

    for (int logical = 0; runtime->sees_uses && logical < runtime->device_count; logical++) {
        const struct record_device *device = &runtime->devices[logical];

        if (device->is_used)
            json_array_append_new(used,
                                  json_pack("{si si ss? so}", "logical", logical, "physical",
                                            device->physical, "pci_address", device->pci_address,
                                            "first_by", json_call(&device->first_use)));
    }
    for (int i = 0; i < runtime->thread_count; i++)
        json_array_append_new(threads, json_pack("{si si}", "thread", runtime->threads[i].id,
                                                 "logical", runtime->threads[i].logical));
    return json_pack("{ss ss? so so so}", "vendor", runtime->vendor, "mask", runtime->mask,
                     "initialised_by", json_call(&runtime->initialiser), "used", used,
                     "threads_bound", threads);
}

json_t *running_json(const struct record *record)
{
    json_t *runtimes = json_array();

    if (!record)
        return json_null();
    for (const struct record_runtime *each = record->runtimes; each; each = each->next)
        json_array_append_new(runtimes, json_recorded(each));
    return json_pack("{ss? so}", "job", record->job, "runtimes", runtimes);
}
