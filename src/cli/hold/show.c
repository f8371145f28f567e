/* `visshim ps --devices`: one line for each device, and one for each job that waits. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"
#include "cli/json.h"
#include "cli/table.h"
#include "probe/detect.h"

enum {
    MIB = 1024 * 1024,
};

/* Both forms are made, and one is printed. */
struct survey {
    struct arena *arena;
    struct table table;
    const char *waiting_lines;
    json_t *devices;
    json_t *waiting;
    json_t *notes;
};

static json_t *json_known(long number, bool is_known)
{
    return is_known ? json_integer(number) : json_null();
}

static json_t *json_holder(const struct holder *holder)
{
    char since[sizeof "2026-12-31T08:00:00Z"];
    struct tm utc;
    bool has_time = holder->since && gmtime_r(&holder->since, &utc) &&
                    strftime(since, sizeof since, "%FT%TZ", &utc);

    return json_pack("{so ss? so ss?}", "pid", json_known(holder->pid, holder->pid), "user",
                     holder->user, "command", json_text(holder->command), "since",
                     has_time ? since : NULL);
}

static const char *state_of(const struct job *jobs, int physical, const struct device_use *use)
{
    for (const struct job *job = jobs; job; job = job->next)
        if (job->taken[physical])
            return "held";
    if (use->process_count)
        return "busy";
    return use->is_known ? "free" : "unknown";
}

static void add_device(struct survey *survey, const struct inventory *inventory, int physical,
                       const struct job *jobs, const struct device_use *use)
{
    struct arena *arena = survey->arena;
    const struct inventory_device *device = &inventory->devices[physical];
    const struct holder *holders = device_holders(arena, jobs, physical, use);
    const char *state = state_of(jobs, physical, use);
    bool knows_memory = use->memory_used >= 0 && use->memory_total >= 0;
    json_t *array = json_array();

    TABLE_ADD(&survey->table, inventory->vendor->name, text_format(arena, "%d", physical),
              device->name ? device->name : "?", state,
              knows_memory ? text_format(arena, "%ld/%ld MiB", use->memory_used / MIB,
                                         use->memory_total / MIB)
                           : "?",
              holders ? holders_describe(arena, holders) : "-");
    for (; holders; holders = holders->next)
        json_array_append_new(array, json_holder(holders));
    json_array_append_new(
        survey->devices,
        json_pack("{ss si ss? ss? ss so so so}", "vendor", inventory->vendor->name, "physical",
                  physical, "pci_address", device->pci_address, "name", device->name, "state",
                  state, "memory_used", json_known(use->memory_used, use->memory_used >= 0),
                  "memory_total", json_known(use->memory_total, use->memory_total >= 0), "holders",
                  array));
}

static void add_waiter(struct survey *survey, const struct job *job)
{
    struct holder holder = holder_of_job(survey->arena, job);
    json_t *object = json_holder(&holder);

    survey->waiting_lines =
        text_format(survey->arena, "%swaiting for %d: %s\n", survey->waiting_lines, job->count,
                    holders_describe(survey->arena, &holder));
    json_object_set_new(object, "gpus", json_integer(job->count));
    json_array_append_new(survey->waiting, object);
}

/* Returns 0, or an error of jobs_read(). */
static int add_vendor(struct survey *survey, const struct vendor *vendor)
{
    struct arena *arena = survey->arena;
    struct inventory inventory;
    struct job *jobs;
    bool knows_all = true;

    inventory_read(arena, vendor, &inventory);

    const struct device_use *uses = inventory_ask(arena, &inventory);
    int status = jobs_read(arena, &inventory, &jobs);
    nvml_stop(inventory.nvml);
    for (int physical = 0; uses && physical < inventory.count; physical++) {
        add_device(survey, &inventory, physical, jobs, &uses[physical]);
        knows_all &= uses[physical].is_known;
    }
    for (const struct job *job = jobs; job; job = job->next)
        if (!job->is_holding && memchr(job->wanted, true, sizeof job->wanted))
            add_waiter(survey, job);
    if (!knows_all)
        json_array_append_new(survey->notes, json_text(inventory_doubt(arena, &inventory)));
    return status;
}

int hold_show(const struct invocation *invocation, const char *vendor_name, bool as_json)
{
    struct arena *arena = invocation->arena;
    struct detection detection = {0};

    if (!vendor_name)
        detection = detect_vendor(arena, environ);
    else if (!(detection.vendor = command_vendor(invocation, vendor_name)))
        return STATUS_TROUBLE;
    json_use_arena(arena);

    struct survey survey = {arena, {.arena = arena}, "", json_array(), json_array(), json_array()};
    TABLE_ADD(&survey.table, "VENDOR", "DEVICE", "NAME", "STATE", "MEMORY", "WHO");
    FOR_EACH_VENDOR (vendor) {
        bool is_here = vendor == detection.vendor || detection.rivals & vendor_bit(vendor);
        int error = is_here ? add_vendor(&survey, vendor) : 0;

        if (error)
            return command_fail(invocation, "%s", lock_folder_fault(arena, error));
    }
    if (!json_array_size(survey.devices))
        json_array_append_new(survey.notes,
                              json_text("no device was found; visshim doctor says why"));
    if (as_json) {
        json_print(json_pack("{so so so}", "devices", survey.devices, "waiting", survey.waiting,
                             "notes", survey.notes));
        return 0;
    }
    table_print(&survey.table);
    printf("%s%s", *survey.waiting_lines ? "\n" : "", survey.waiting_lines);
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(survey.notes); i++)
        fprintf(stderr, "visshim ps: %s\n", json_string_value(json_array_get(survey.notes, i)));
    return 0;
}
