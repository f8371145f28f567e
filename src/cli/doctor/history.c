/* The "What the process has done" section of `doctor PID`, made from the shim's record. */
#include "cli/doctor/report.h"

static const char *show_call(struct arena *arena, const struct record_call *call)
{
    return text_format(arena, "%s, in %s", call->function ? call->function : "a call",
                       call->library ? call->library : "code that is in no file");
}

static json_t *json_call(const struct record_call *call)
{
    return json_pack("{ss? ss?}", "function", call->function, "library", call->library);
}

static json_t *add_uses(struct report *report, const struct record_runtime *runtime)
{
    struct arena *arena = report->arena;
    json_t *used = json_array();

    for (int logical = 0; logical < runtime->device_count; logical++) {
        const struct record_device *device = &runtime->devices[logical];
        const char *physical =
            device->physical < 0 ? "" : text_format(arena, " (physical %d)", device->physical);

        if (!device->is_used)
            continue;
        layers_add(report->history, "used",
                   text_format(arena, "logical %d%s, first by %s", logical, physical,
                               show_call(arena, &device->first_use)));
        json_array_append_new(used, json_pack("{si si ss? so}", "logical", logical, "physical",
                                              device->physical, "pci_address", device->pci_address,
                                              "first_by", json_call(&device->first_use)));
    }
    if (json_array_size(used) == 0)
        layers_add(report->history, "used",
                   runtime->sees_uses ? "no device yet" : "not known for this vendor");
    return runtime->sees_uses ? used : json_null();
}

static json_t *add_threads(struct report *report, const struct record_runtime *runtime)
{
    json_t *threads = json_array();
    const char *text = runtime->thread_count ? "" : "the shim has moved none";

    for (int i = 0; i < runtime->thread_count; i++) {
        int id = runtime->threads[i].id;
        int logical = runtime->threads[i].logical;

        text = text_format(report->arena, "%s%sthread %d moved to logical %d", text, i ? ", " : "",
                           id, logical);
        json_array_append_new(threads, json_pack("{si si}", "thread", id, "logical", logical));
    }
    if (runtime->thread_count == RECORD_THREAD_LIMIT)
        text = text_join(report->arena, text, "; later ones are not recorded", "");
    layers_add(report->history, "threads", text);
    return threads;
}

void history_add(struct report *report)
{
    struct arena *arena = report->arena;
    const struct record *record = report->record;
    json_t *runtimes = json_array();

    report->history = json_array();
    report->recorded = json_pack("{ss? so}", "job", record->job, "runtimes", runtimes);
    if (record->job)
        layers_add(report->history, "job", record->job);
    for (const struct record_runtime *each = record->runtimes; each; each = each->next) {
        json_t *object = json_pack("{ss ss? so}", "vendor", each->vendor, "mask", each->mask,
                                   "initialised_by", json_call(&each->initialiser));

        layers_add(report->history, "started",
                   text_join(arena, each->vendor, ", by ", show_call(arena, &each->initialiser)));
        layers_add(report->history, "mask", each->mask ? each->mask : "none");
        json_object_set_new(object, "used", add_uses(report, each));
        json_object_set_new(object, "threads_bound", add_threads(report, each));
        json_array_append_new(runtimes, object);
    }
}
