#include "cli/run/renumber.h"

#include "core/mask/variables.h"
#include "core/record/allocation.h"
#include "core/record/written.h"
#include "util/text.h"

static struct edit *renumber_masks(struct arena *arena, const struct vendor *vendor,
                                   char *const *environment, const struct mask *devices)
{
    struct layers layers = layers_read(arena, vendor, environment);
    const char *sibling = vendor->lower_layer ? vendor->lower_layer->sibling_variable : NULL;
    struct mask upper = layers.lower.limits ? mask_first(arena, devices->count) : *devices;
    struct edit *edits = NULL;

    variables_set_devices(arena, &edits, &layers, devices, ALIASES_IN_USE);
    if (sibling && environment_get(environment, sibling))
        edits_set(arena, &edits, sibling, mask_text(arena, &upper));
    return edits;
}

/* A mask that visshim wrote must still give way to a launcher's, with its new numbers. */
static struct edit *renumber_notes(struct arena *arena, const struct vendor *vendor,
                                   char *const *before, char *const *after)
{
    struct edit *edits = NULL;

    for (struct written_note *note = written_read(arena, before); note; note = note->next) {
        if (note->vendor == vendor)
            written_add(arena, &edits, after,
                        (struct written_note){note->name, note->reason, .vendor = vendor});
        else if (vendor_reads(vendor, note->name))
            written_forget(arena, &edits, after, note->name);
    }
    return edits;
}

/* What an outer allocation had beyond the mask is gone. Its limits on other vendors stay. */
static const char *renumber_record(struct arena *arena, const struct plan_inputs *inputs,
                                   char *const *environment)
{
    char *const *recorded = NULL;
    struct edit *others = NULL;

    (void)allocation_read(arena, environment, inputs->machine, &recorded);
    for (; recorded && *recorded; recorded++) {
        const char *name = entry_name(arena, *recorded);

        if (!vendor_reads(inputs->vendor, name))
            edits_set(arena, &others, name, entry_value(*recorded, name));
    }
    return allocation_record(arena, environment_edit(arena, environment, others), inputs->machine);
}

char **renumber_environment(struct arena *arena, const struct mask_plan *plan,
                            char *const *environment, const struct mask *devices)
{
    const struct vendor *vendor = plan->inputs.vendor;
    char **masked =
        environment_edit(arena, environment, renumber_masks(arena, vendor, environment, devices));
    struct edit *edits = renumber_notes(arena, vendor, environment, masked);

    edits_set(arena, &edits, ALLOCATION_VARIABLE, renumber_record(arena, &plan->inputs, masked));
    return environment_edit(arena, masked, edits);
}
