#include "cli/doctor/limits.h"

#include <errno.h>

#include "cli/doctor/nodes.h"
#include "core/allocation.h"
#include "util/text.h"

static const char *const scheduler_variables[] = {
    "SLURM_JOB_GPUS",
    "SLURM_STEP_GPUS",
    "CUDA_VISIBLE_DEVICES_ORIG",
};

struct narrowing {
    struct arena *arena;
    const struct checkup *checkup;
    struct line *lines;
};

static void add_host_numbers(struct narrowing *narrowing, const char *label, const char *name)
{
    struct arena *arena = narrowing->arena;
    const char *value = environment_get(narrowing->checkup->typed, name);

    if (value)
        lines_add(arena, &narrowing->lines, label,
                  text_format(arena, "%s%s", text_assignment(arena, name, value),
                              is_digit(*value) ? ", in the host's numbers" : ""));
}

static void add_allocation(struct narrowing *narrowing)
{
    struct arena *arena = narrowing->arena;
    const struct situation *situation = &narrowing->checkup->survey.settlement.situation;
    const char *text = NULL;
    char *const *masks;
    int status = allocation_read(arena, situation->environment, situation->machine, &masks);

    if (status == 0) {
        struct layers layers = layers_read(arena, situation->vendor, masks);

        text = layers_describe(arena, situation->vendor, &layers);
    } else if (status == -ESTALE) {
        text = "void: it was recorded on another host, or in another job or step";
    }
    if (text)
        lines_add(arena, &narrowing->lines, "allocation", text);
}

/* The variable as typed and, where that is another thing, what the runtime is given. */
static void add_mask(struct narrowing *narrowing, const char *label, const char *name, bool is_read)
{
    struct arena *arena = narrowing->arena;
    const struct settlement *settlement = &narrowing->checkup->survey.settlement;
    const struct edit *edit = edits_find(settlement->view, name);
    const char *typed = environment_get(narrowing->checkup->typed, name);
    const char *given = edit ? edit->value : typed;
    const char *effect = "";

    if (narrowing->checkup->survey.numbering.state == NUMBERING_REFUSED)
        given = typed;
    if (!typed && !given)
        return;
    if (given && !text_equal(given, typed))
        effect =
            text_format(arena, "; the shim gives the runtime \"%s\"", text_escape(arena, given));
    else if (!given && is_read)
        effect = "; the shim keeps it from the runtime";
    lines_add(arena, &narrowing->lines, label,
              text_format(arena, "%s%s", text_assignment(arena, name, typed), effect));
}

struct line *narrowing_make(struct arena *arena, struct checkup *checkup)
{
    const struct situation *situation = &checkup->survey.settlement.situation;
    const struct vendor *vendor = situation->vendor;
    struct narrowing narrowing = {.arena = arena, .checkup = checkup};

    if (!vendor)
        return NULL;
    FOR_EACH (name, vendor->container_variables)
        add_host_numbers(&narrowing, "container", *name);

    const char *nodes =
        situation->machine->assumed ? NULL : nodes_check(arena, vendor, &checkup->findings);
    if (nodes)
        lines_add(arena, &narrowing.lines, "nodes", nodes);
    FOR_EACH (name, scheduler_variables)
        add_host_numbers(&narrowing, "scheduler", *name);
    add_allocation(&narrowing);
    if (vendor->lower_variable)
        add_mask(&narrowing, "lower mask", vendor->lower_variable, true);

    struct line **masks = &narrowing.lines;
    while (*masks)
        masks = &(*masks)->next;
    FOR_EACH_VARIABLE (variable, vendor)
        add_mask(&narrowing, "mask", variable->name, variable->kind == VARIABLE_READ);
    if (!*masks)
        lines_add(arena, masks, "mask",
                  text_format(arena, "%s is not set", vendor_variable(vendor)));
    return narrowing.lines;
}
