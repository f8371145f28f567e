/* Each layer that narrows the devices, from the container inwards to the mask. */
#include <errno.h>

#include "cli/doctor/report.h"
#include "core/record/allocation.h"
#include "util/text.h"

static const char *const scheduler_variables[] = {
    "SLURM_JOB_GPUS",
    "SLURM_STEP_GPUS",
    "CUDA_VISIBLE_DEVICES_ORIG",
};

struct limits {
    struct arena *arena;
    const struct doctor_result *result;
    struct line *lines;
};

static void add_host_numbers(struct limits *limits, const char *label, const char *name)
{
    struct arena *arena = limits->arena;
    const char *value = environment_get(limits->result->typed, name);

    if (value)
        lines_add(arena, &limits->lines, label,
                  text_format(arena, "%s%s", text_assignment(arena, name, value),
                              is_digit(*value) ? ", in the host's numbers" : ""));
}

static void add_allocation(struct limits *limits)
{
    struct arena *arena = limits->arena;
    const struct plan_inputs *inputs = &limits->result->prediction.plan.inputs;
    const char *text = NULL;
    char *const *masks;
    int status = allocation_read(arena, inputs->environment, inputs->machine, &masks);

    if (status == 0) {
        struct layers layers = layers_read(arena, inputs->vendor, masks);

        text = layers_describe(arena, inputs->vendor, &layers);
    } else if (status == -ESTALE) {
        text = "ignored, because it was made on another host, or in another job or step";
    }
    if (text)
        lines_add(arena, &limits->lines, "allocation", text);
}

/* The variable as typed and, where that is another thing, what the runtime is given. */
static void add_mask(struct limits *limits, const char *label, const char *name, bool is_read)
{
    struct arena *arena = limits->arena;
    const struct mask_plan *plan = &limits->result->prediction.plan;
    const struct edit *edit = edits_find(plan->view, name);
    const char *typed = environment_get(limits->result->typed, name);
    const char *given = edit ? edit->value : typed;
    const char *effect = "";

    if (limits->result->prediction.numbering.state == NUMBERING_REFUSED)
        given = typed;
    if (!typed && !given)
        return;
    if (given && !text_equal(given, typed))
        effect =
            text_format(arena, "; the shim gives the runtime \"%s\"", text_escape(arena, given));
    else if (!given && is_read)
        effect = "; the shim hides it from the runtime";
    lines_add(arena, &limits->lines, label,
              text_format(arena, "%s%s", text_assignment(arena, name, typed), effect));
}

struct line *limits_make(struct arena *arena, struct doctor_result *result)
{
    const struct plan_inputs *inputs = &result->prediction.plan.inputs;
    const struct vendor *vendor = inputs->vendor;
    struct limits limits = {.arena = arena, .result = result};

    if (!vendor)
        return NULL;
    FOR_EACH (name, vendor->container_variables)
        add_host_numbers(&limits, "container", *name);

    enum probe_outcome outcome = result->prediction.probe.outcome;
    bool answered =
        result->prediction.view && (outcome == PROBE_ANSWERED || outcome == PROBE_FAILED);
    const char *nodes =
        inputs->machine->assumed ? NULL : nodes_check(arena, vendor, answered, &result->findings);
    if (nodes)
        lines_add(arena, &limits.lines, "nodes", nodes);
    FOR_EACH (name, scheduler_variables)
        add_host_numbers(&limits, "scheduler", *name);
    add_allocation(&limits);
    if (vendor->lower_variable)
        add_mask(&limits, "lower mask", vendor->lower_variable, true);

    struct line **masks = &limits.lines;
    while (*masks)
        masks = &(*masks)->next;
    FOR_EACH_VARIABLE (variable, vendor)
        add_mask(&limits, "mask", variable->name, variable->kind == VARIABLE_READ);
    if (!*masks)
        lines_add(arena, masks, "mask",
                  text_format(arena, "%s is not set", vendor_variable(vendor)));
    if (vendor->selector_variable)
        add_mask(&limits, "selector", vendor->selector_variable, true);
    return limits.lines;
}
