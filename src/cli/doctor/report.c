/* Prints the report on one environment, as text or as JSON. */
#include "cli/doctor/report.h"

#include <string.h>

#include "cli/output.h"

struct runtime_state {
    const char *name;
    const char *phrase;
};

static struct runtime_state runtime_state(struct arena *arena, const struct doctor_result *result)
{
    static const struct runtime_state failures[] = {
        [PROBE_NO_RUNTIME] = {"missing", "not installed"},
        [PROBE_UNLOADABLE] = {"broken", "broken: it cannot be loaded"},
        [PROBE_FAILED] = {"broken", "broken: it gives an error"},
        [PROBE_UNREADABLE] = {"broken", "broken: a device cannot be read"},
        [PROBE_HUNG] = {"hung", "hangs"},
        [PROBE_CRASHED] = {"crashed", "crashes"},
    };
    int count = result->unmasked.answer.count;

    if (result->lacks_devices)
        return (struct runtime_state){"no-device", "installed, but no device node exists here"};
    if (result->unmasked.outcome != PROBE_ANSWERED)
        return failures[result->unmasked.outcome];
    if (count == 0)
        return (struct runtime_state){"no-device", "answers that there is no device"};
    return (struct runtime_state){
        "ok", text_format(arena, "has %d device%s when no mask is set", count, plural(count))};
}

static const char *mode_name(const struct doctor_result *result)
{
    return keywords_at(result->arena, MODE_KEYWORDS, (int)settings_mode(result->typed));
}

bool environment_preloads_shim(char *const *environment)
{
    const char *preload = environment_get(environment, "LD_PRELOAD");

    return preload && strstr(preload, "libvisshim.so");
}

void report_choose_vendor(struct report *report, const struct vendor *vendor, const char *reason)
{
    if (report->request.vendor)
        return;
    report->request.vendor = vendor;
    report->vendor_reason = reason;
}

void report_heading(const char *text)
{
    putchar('\n');
    output_heading(text);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_summary(const struct report *report)
{
    const struct doctor_result *result = &report->result;
    const struct vendor *vendor = report->request.vendor;
    const char *library = result->unmasked.library;

    if (report->origin)
        REPORT_ITEM(report, "Environment", "%s", report->origin);
    REPORT_ITEM(report, "Vendor", "%s (%s)", vendor ? vendor->name : "none", report->vendor_reason);
    if (report->process && json_array_size(report->runtimes) == 0)
        REPORT_ITEM(report, "Loaded", "no runtime");
    FOR_EACH_JSON (runtime, report->runtimes)
        REPORT_ITEM(report, "Loaded", "%s (%s) %s", text_at(runtime, "api"),
                    text_at(runtime, "vendor"),
                    text_escape(report->arena, text_at(runtime, "path")));
    REPORT_ITEM(report, "Runtime", "%s%s\n%s", runtime_state(report->arena, result).phrase,
                report->machine.assumed ? " (assumed)" : "",
                library ? text_escape(report->arena, library) : "");
    REPORT_ITEM(report, "Shim", "%s; mode %s", report->is_shimmed ? "preloaded" : "not preloaded",
                mode_name(result));
}

void layers_add(json_t *layers, const char *label, const char *text)
{
    json_array_append_new(layers, json_pack("{ss so}", "layer", label, "text", json_text(text)));
}

void layers_print(const struct report *report, json_t *layers)
{
    FOR_EACH_JSON (layer, layers)
        REPORT_ITEM(report, text_join(report->arena, "  ", text_at(layer, "layer"), ""), "%s",
                    text_at(layer, "text"));
}

const char *report_devices(const struct report *report, const struct device_list *visible)
{
    const char *list = devices_physical_list(report->arena, visible);

    if (visible->count == 0)
        return "no device";
    return text_format(report->arena, "%d device%s%s", visible->count, plural(visible->count),
                       list ? text_join(report->arena, " (physical ", list, ")") : "");
}

static void print_devices(const struct report *report)
{
    struct arena *arena = report->arena;
    const struct doctor_result *result = &report->result;
    enum numbering_state state = result->prediction.numbering.state;
    const struct chooser *chooser = &result->chooser;

    report_heading("Devices with the shim");
    if (report->has_unknown_devices) {
        puts("  unknown");
        return;
    }
    devices_print(arena, &result->with_shim, 2, OUTPUT_WIDTH);
    if (result->with_shim.count == 0)
        puts(state == NUMBERING_REFUSED  ? "  none: the shim refuses them"
             : state == NUMBERING_BROKEN ? "  none can be used"
                                         : "  no device");
    if (state == NUMBERING_TRANSLATED)
        puts("  The shim applies the mask itself, in the place of the runtime.");
    if (chooser->preset >= 0 && chooser->preset < result->with_shim.count)
        output_item("", 2,
                    text_format(arena, "%s puts each thread that selects no device on logical %d.",
                                chooser->source, chooser->preset));
    if (!result->differs_without_shim)
        return;
    report_heading(report->is_shimmed ? "Devices without the shim"
                                      : "Devices now, without the shim");
    output_item("", 2,
                result->failure_without_shim ? result->failure_without_shim->message
                                             : report_devices(report, &result->without_shim));
}

/* This is a note and not a finding, since hiding every device may be what the user wants. */
void report_note_no_device(struct report *report)
{
    const struct doctor_result *result = &report->result;
    const struct layers *layers = &result->prediction.plan.layers;
    const struct variable *alias = layers->empty_alias ? layers->empty_alias : layers->winner;
    bool is_lower = layers->lower.limits && !layers->lower.count;

    if (report->has_unknown_devices || result->with_shim.count || !layers->devices.limits ||
        (!is_lower && !layers->empty_alias && (!alias || layers->upper.count)) ||
        !mask_is_readable(is_lower ? &layers->lower : &layers->upper))
        return;

    const char *name = is_lower ? layers->vendor->lower_variable : alias->name;
    const char *own = vendor_variable(layers->vendor);
    bool is_for_rival = !is_lower && !text_equal(name, own) &&
                        vendor_has_rival_for(layers->vendor, name, &report->machine);
    const char *rest =
        is_for_rival
            ? text_format(report->arena,
                          ", and that includes %s's. To hide only the other vendor's card, keep it "
                          "and run: export %s=0",
                          layers->vendor->name, own)
            : text_join(report->arena,
                        ". If you did not mean that, list your devices in it, or run: unset ", name,
                        "");
    const char *typed = text_assignment(report->arena, name, environment_get(result->typed, name));

    json_array_insert_new(report->notes, 0, json_sprintf("%s hides every device%s", typed, rest));
    report->hides_all = true;
}

static const char *headline(struct arena *arena, const struct report *report)
{
    const struct doctor_result *result = &report->result;
    const char *devices = report_devices(report, &result->with_shim);

    if (report->has_unknown_devices)
        return "It is not known which devices a program would see";
    if (result->lacks_devices)
        return "A program would see no device, because none was passed in or no driver is loaded";
    if (result->prediction.numbering.state == NUMBERING_REFUSED)
        return report->record ? "The shim refuses every device to the process"
                              : "The shim would refuse every device";
    if (report->hides_all)
        return "A program would see no device, because the mask hides them all";
    if (report->record)
        return text_join(arena, "The process sees ", devices, "");
    if (result->differs_without_shim && !report->is_shimmed)
        return text_format(arena, "A program would see %s. With the shim, it would see %s",
                           report_devices(report, &result->without_shim), devices);
    return text_join(arena, result->with_shim.count ? "With the shim, a" : "A",
                     " program would see ", devices);
}

void report_print_text(const struct report *report)
{
    const struct finding *first = report->result.findings;

    output_item("", 0,
                text_join(report->arena, headline(report->arena, report), ".",
                          !first        ? ""
                          : first->next ? " See the findings below."
                                        : " See the finding below."));
    putchar('\n');
    print_summary(report);
    if (json_array_size(report->layers) > 0)
        report_heading("What limits the devices");
    layers_print(report, report->layers);
    if (report->request.vendor)
        print_devices(report);
    if (report->history)
        report_heading("What the process has done");
    layers_print(report, report->history);
    if (json_array_size(report->notes) > 0)
        report_heading("Notes");
    FOR_EACH_JSON (note, report->notes)
        output_item("", 2, json_string_value(note));
}

json_t *report_json(const struct report *report)
{
    const struct doctor_result *result = &report->result;
    const struct probe *unmasked = &result->unmasked;
    const struct finding *failure = result->failure_without_shim;
    const struct vendor *vendor = report->request.vendor;
    json_t *process = NULL;
    json_t *without_shim = NULL;
    json_t *runtime =
        json_pack("{ss so so sb}", "state", runtime_state(report->arena, result).name, "path",
                  json_text(unmasked->library), "device_count",
                  json_count(unmasked->outcome == PROBE_ANSWERED ? unmasked->answer.count : -1),
                  "assumed", report->machine.assumed != NULL);

    if (report->process)
        process = json_pack("{si sO}", "pid", report->process->pid, "runtimes", report->runtimes);
    if (result->differs_without_shim)
        without_shim = json_pack("{so so}", "devices", devices_json(&result->without_shim), "error",
                                 json_text(failure ? failure->message : NULL));
    return json_pack("{ss? so so? sO? so s{sb ss} sO so so so? sO so}", "vendor",
                     vendor ? vendor->name : NULL, "detected_by", json_text(report->vendor_reason),
                     "process", process, "record", report->recorded, "runtime", runtime, "shim",
                     "preloaded", report->is_shimmed, "mode", mode_name(result), "layers",
                     report->layers, "devices", devices_json(&result->with_shim), "chosen_device",
                     json_count(result->chooser.preset), "without_shim", without_shim, "notes",
                     report->notes, "findings", json_findings(result->findings));
}
