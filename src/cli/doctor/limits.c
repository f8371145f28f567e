/* The "What limits the devices" section: container, device nodes, scheduler, allocation, masks. */
#include <errno.h>

#include "cli/doctor/report.h"

static const char *const scheduler_variables[] = {
    "SLURM_JOB_GPUS",
    "SLURM_STEP_GPUS",
    "CUDA_VISIBLE_DEVICES_ORIG",
};

static void add_host_numbers(struct report *report, const char *label, const char *name)
{
    struct arena *arena = report->arena;
    const char *value = environment_get(report->result.typed, name);

    if (value)
        layers_add(report->layers, label,
                   text_format(arena, "%s%s", text_assignment(arena, name, value),
                               is_digit(*value) ? ", in the host's numbers" : ""));
}

static void add_allocation(struct report *report)
{
    struct arena *arena = report->arena;
    const struct plan_inputs *inputs = &report->result.prediction.plan.inputs;
    char *const *masks;
    int status = allocation_read(arena, inputs->environment, inputs->machine, &masks);
    struct layers layers = layers_read(arena, inputs->vendor, status == 0 ? masks : NULL);
    const char *text =
        status == -ESTALE
            ? "ignored, because it was made on another host, or in another job or step"
            : layers_describe(arena, &layers);

    if (text)
        layers_add(report->layers, "allocation", text);
}

/* Adds the variable as typed and, if the shim changes it, the value that the runtime gets. */
static void add_mask(struct report *report, const char *label, const char *name, bool is_read)
{
    struct arena *arena = report->arena;
    const struct mask_plan *plan = &report->result.prediction.plan;
    const struct edit *edit = edits_find(plan->view, name);
    const char *typed = environment_get(report->result.typed, name);
    const char *given = edit ? edit->value : typed;
    const char *effect = "";

    if (report->result.prediction.numbering.state == NUMBERING_REFUSED)
        given = typed;
    if (!typed && !given)
        return;
    if (given && !text_equal(given, typed))
        effect =
            text_format(arena, "; the shim gives the runtime \"%s\"", text_escape(arena, given));
    else if (!given && is_read)
        effect = "; the shim hides it from the runtime";
    layers_add(report->layers, label,
               text_format(arena, "%s%s", text_assignment(arena, name, typed), effect));
}

void limits_add(struct report *report)
{
    struct arena *arena = report->arena;
    struct doctor_result *result = &report->result;
    const struct vendor *vendor = report->request.vendor;

    FOR_EACH (name, vendor->container_variables)
        add_host_numbers(report, "container", *name);

    enum probe_outcome outcome = result->prediction.probe.outcome;
    bool answered =
        result->prediction.view && (outcome == PROBE_ANSWERED || outcome == PROBE_FAILED);
    const char *nodes =
        report->machine.assumed ? NULL : nodes_check(arena, vendor, answered, &result->findings);
    if (nodes)
        layers_add(report->layers, "nodes", nodes);
    FOR_EACH (name, scheduler_variables)
        add_host_numbers(report, "scheduler", *name);
    add_allocation(report);
    if (vendor->lower_variable)
        add_mask(report, "lower mask", vendor->lower_variable, true);

    size_t before = json_array_size(report->layers);
    FOR_EACH_VARIABLE (variable, vendor)
        add_mask(report, "mask", variable->name, variable->kind == VARIABLE_READ);
    if (json_array_size(report->layers) == before)
        layers_add(report->layers, "mask",
                   text_format(arena, "%s is not set", vendor_variable(vendor)));
    if (vendor->selector_variable)
        add_mask(report, "selector", vendor->selector_variable, true);
}
