#include "cli/doctor/report.h"

#include "cli/output.h"

enum {
    VALUE_COLUMN = 14,
};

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
    return (struct runtime_state){"ok", text_format(arena, "has %d device%s when no mask is set",
                                                    count, count > 1 ? "s" : "")};
}

static const char *mode_name(const struct doctor_result *result)
{
    static const char *const names[] = {[MODE_ENFORCE] = "enforce",
                                        [MODE_STRICT] = "strict",
                                        [MODE_WARN] = "warn",
                                        [MODE_OFF] = "off"};

    return names[settings_mode(result->typed)];
}

static void print_summary(struct arena *arena, const struct report *report)
{
    const struct target *target = &report->target;
    const struct doctor_result *result = &report->result;
    const struct vendor *vendor = report->question.request.vendor;
    const char *library = result->unmasked.library;

    if (target->origin)
        output_item("Environment", VALUE_COLUMN, target->origin);
    output_item(
        "Vendor", VALUE_COLUMN,
        text_format(arena, "%s (%s)", vendor ? vendor->name : "none", report->vendor_reason));
    if (target->process && !report->mapped)
        output_item("Loaded", VALUE_COLUMN, "no runtime");
    for (const struct mapped_runtime *mapped = report->mapped; mapped; mapped = mapped->next)
        output_item("Loaded", VALUE_COLUMN,
                    text_format(arena, "%s (%s) %s", mapped->api->name, mapped->vendor->name,
                                text_escape(arena, mapped->path)));
    output_item("Runtime", VALUE_COLUMN,
                text_format(arena, "%s%s\n%s", runtime_state(arena, result).phrase,
                            report->question.machine->assumed ? " (assumed)" : "",
                            library ? text_escape(arena, library) : ""));
    output_item("Shim", VALUE_COLUMN,
                text_format(arena, "%s; mode %s",
                            target->is_shimmed ? "preloaded" : "not preloaded", mode_name(result)));
}

static void print_lines(struct arena *arena, const char *heading, const struct line *lines)
{
    if (!lines)
        return;
    putchar('\n');
    output_heading(heading);
    for (; lines; lines = lines->next)
        output_item(*lines->label ? text_format(arena, "  %s", lines->label) : "",
                    *lines->label ? VALUE_COLUMN : 2, lines->text);
}

const char *report_describe_devices(struct arena *arena, const struct device_list *visible)
{
    const char *list = devices_physical_list(arena, visible);

    if (visible->count == 0)
        return "no device";
    return text_format(arena, "%d device%s%s%s", visible->count, visible->count > 1 ? "s" : "",
                       list ? ": physical " : "", list ? list : "");
}

static void print_devices(struct arena *arena, const struct report *report)
{
    const struct doctor_result *result = &report->result;
    enum numbering_state state = result->prediction.numbering.state;
    const struct chooser *chooser = &result->chooser;

    putchar('\n');
    output_heading("Devices with the shim");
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
    if (result->differs_without_shim) {
        putchar('\n');
        output_heading(report->target.is_shimmed ? "Devices without the shim"
                                                 : "Devices now, without the shim");
        output_item("", 2,
                    result->failure_without_shim
                        ? result->failure_without_shim->message
                        : report_describe_devices(arena, &result->without_shim));
    }
}

/* No finding says this, since it is no fault. */
static const char *why_no_device(struct arena *arena, const struct report *report)
{
    const struct doctor_result *result = &report->result;
    const struct layers *layers = &result->prediction.plan.layers;
    const struct variable *alias = layers->empty_alias ? layers->empty_alias : layers->winner;
    bool is_lower = layers->lower.limits && !layers->lower.count;

    if (report->has_unknown_devices || result->with_shim.count || !layers->devices.limits ||
        (!is_lower && !layers->empty_alias && (!alias || layers->upper.count)))
        return NULL;

    const char *name = is_lower ? layers->vendor->lower_variable : alias->name;
    if (!mask_is_readable(is_lower ? &layers->lower : &layers->upper))
        return NULL;

    const char *typed = text_assignment(arena, name, environment_get(result->typed, name));
    const char *own = vendor_variable(layers->vendor);
    if (!is_lower && !text_equal(name, own) &&
        vendor_has_rival_for(layers->vendor, name, &report->machine))
        return text_format(arena,
                           "%s hides every device, and that includes %s's. To hide only the other "
                           "vendor's card, keep it and run: export %s=0",
                           typed, layers->vendor->name, own);
    return text_format(arena,
                       "%s hides every device. If you did not mean that, list your devices in it, "
                       "or run: unset %s",
                       typed, name);
}

struct line *report_notes(struct arena *arena, const struct report *report)
{
    const char *why = why_no_device(arena, report);
    struct line *notes = NULL;

    if (why)
        lines_add(arena, &notes, "", why);
    for (const struct line *line = report->target.notes; line; line = line->next)
        lines_add(arena, &notes, line->label, line->text);
    return notes;
}

/* `2 devices (physical 4,6)` */
static const char *count_and_list(struct arena *arena, const struct device_list *visible)
{
    const char *list = devices_physical_list(arena, visible);

    if (visible->count == 0)
        return "no device";
    return text_format(arena, "%d device%s%s", visible->count, visible->count > 1 ? "s" : "",
                       list ? text_join(arena, " (physical ", list, ")") : "");
}

static const char *verdict(struct arena *arena, const struct report *report)
{
    const struct doctor_result *result = &report->result;
    const char *devices = count_and_list(arena, &result->with_shim);

    if (report->has_unknown_devices)
        return "It is not known which devices a program would see";
    if (result->lacks_devices)
        return "A program would see no device, because none was passed in or no driver is loaded";
    if (result->prediction.numbering.state == NUMBERING_REFUSED)
        return report->target.record ? "The shim refuses every device to the process"
                                     : "The shim would refuse every device";
    if (why_no_device(arena, report))
        return "A program would see no device, because the mask hides them all";
    if (report->target.record)
        return text_join(arena, "The process sees ", devices, "");
    if (result->differs_without_shim && !report->target.is_shimmed)
        return text_format(arena, "A program would see %s. With the shim, it would see %s",
                           count_and_list(arena, &result->without_shim), devices);
    return text_join(arena, result->with_shim.count ? "With the shim, a" : "A",
                     " program would see ", devices);
}

void report_print_text(struct arena *arena, const struct report *report)
{
    const struct finding *first = report->result.findings;

    output_item("", 0,
                text_join(arena, verdict(arena, report), ".",
                          !first        ? ""
                          : first->next ? " See the findings below."
                                        : " See the finding below."));
    putchar('\n');
    print_summary(arena, report);
    print_lines(arena, "What limits the devices", report->layers);
    if (report->question.request.vendor)
        print_devices(arena, report);
    if (report->target.record)
        print_lines(arena, "What the process has done",
                    running_lines(arena, report->target.record));
    print_lines(arena, "Notes", report_notes(arena, report));
}

static json_t *json_runtime(struct arena *arena, const struct report *report)
{
    const struct probe *unmasked = &report->result.unmasked;

    return json_pack("{ss so so sb}", "state", runtime_state(arena, &report->result).name, "path",
                     json_text(unmasked->library), "device_count",
                     unmasked->outcome == PROBE_ANSWERED ? json_integer(unmasked->answer.count)
                                                         : json_null(),
                     "assumed", report->question.machine->assumed != NULL);
}

static json_t *json_without_shim(const struct doctor_result *result)
{
    const struct finding *failure = result->failure_without_shim;

    if (!result->differs_without_shim)
        return json_null();
    return json_pack("{so so}", "devices", devices_json(&result->without_shim), "error",
                     json_text(failure ? failure->message : NULL));
}

static json_t *json_process(const struct report *report)
{
    json_t *runtimes = json_array();

    if (!report->target.process)
        return json_null();
    for (const struct mapped_runtime *mapped = report->mapped; mapped; mapped = mapped->next)
        json_array_append_new(runtimes,
                              json_pack("{ss ss so}", "api", mapped->api->name, "vendor",
                                        mapped->vendor->name, "path", json_text(mapped->path)));
    return json_pack("{si so}", "pid", report->target.process->pid, "runtimes", runtimes);
}

json_t *report_json(struct arena *arena, const struct report *report)
{
    const struct doctor_result *result = &report->result;
    const struct vendor *vendor = report->question.request.vendor;
    int chosen = result->chooser.preset;
    json_t *object = json_object();
    json_t *layers = json_array();
    json_t *notes = json_array();

    for (const struct line *line = report->layers; line; line = line->next)
        json_array_append_new(
            layers, json_pack("{ss so}", "layer", line->label, "text", json_text(line->text)));
    for (const struct line *line = report_notes(arena, report); line; line = line->next)
        json_array_append_new(notes, json_text(line->text));

    json_object_set_new(object, "vendor", json_text(vendor ? vendor->name : NULL));
    json_object_set_new(object, "detected_by", json_text(report->vendor_reason));
    json_object_set_new(object, "process", json_process(report));
    json_object_set_new(object, "record", running_json(report->target.record));
    json_object_set_new(object, "runtime", json_runtime(arena, report));
    json_object_set_new(
        object, "shim",
        json_pack("{sb ss}", "preloaded", report->target.is_shimmed, "mode", mode_name(result)));
    json_object_set_new(object, "layers", layers);
    json_object_set_new(object, "devices", devices_json(&result->with_shim));
    json_object_set_new(object, "chosen_device", chosen >= 0 ? json_integer(chosen) : json_null());
    json_object_set_new(object, "without_shim", json_without_shim(result));
    json_object_set_new(object, "notes", notes);
    json_object_set_new(object, "findings", json_findings(result->findings));
    return object;
}
