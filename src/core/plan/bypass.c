/* Programs that use a vendor's lower layer (HSA) or its sibling (OpenCL), and not its runtime. */
#include <string.h>

#include "core/findings/check.h"

bool bypass_is_offloader(const struct lower_layer *layer, const char *path)
{
    const char *slash = strrchr(path, '/');

    FOR_EACH (name, layer->offloaders)
        if (text_after(slash ? slash + 1 : path, *name))
            return true;
    return false;
}

/* The fix: ROCR="4,6" with HIP="0,1" gives the same devices to HSA programs and HIP programs. */
static struct fix fix_for(struct arena *arena, const struct layers *layers)
{
    const char *lower = layers->vendor->lower_variable;
    struct layers with_lower = *layers;
    struct fix fix = {0};

    if (!layers->devices.limits)
        return fix_advice(text_format(arena, "list the devices that it may use in %s", lower));
    if (!layers->devices.count)
        return fix_set(arena, lower, "-1");
    with_lower.lower.limits = true;
    variables_set_devices(arena, &fix.edits, &with_lower, &layers->devices, ALIASES_IN_USE);
    return fix;
}

static void add_bypassed(struct arena *arena, struct finding **findings,
                         const struct layers *layers, const char *who, const char *effect)
{
    const struct vendor *vendor = layers->vendor;
    const char *mask = layers->winner ? layers_describe_alias(arena, layers, layers->winner)
                                      : vendor_variable(vendor);
    const char *message =
        text_format(arena, "%s uses %s without %s, so %s does not apply to it%s", who,
                    vendor->lower_layer->name, vendor->apis[0]->name, mask, effect);

    findings_append(arena, findings,
                    &(struct finding){FINDING_MASK_BYPASSED, .message = message,
                                      .fix = fix_for(arena, layers)});
}

void bypass_check_count(struct arena *arena, struct finding **findings,
                        const struct mask_plan *plan, const char *file, int count)
{
    const struct layers *layers = &plan->layers;

    if (!layers->winner || count <= layers->devices.count ||
        vendor_has_rival_for(layers->vendor, layers->winner->name, plan->inputs.machine))
        return;
    add_bypassed(arena, findings, layers, text_escape(arena, file),
                 text_format(arena, ", and it sees %d device%s", count, plural(count)));
}

void bypass_check_file(struct arena *arena, struct finding **findings, const struct layers *layers)
{
    if (!layers->lower.limits || layers->devices.count < layers->lower.count)
        add_bypassed(arena, findings, layers, "the file", "");
}

/* If OpenCL's GPU_DEVICE_ORDINAL repeats the lower mask's numbers, its right value; else NULL. */
static const char *undouble_sibling(struct arena *arena, const struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    const struct mask *lower = &plan->layers.lower;
    const char *name = vendor->lower_layer ? vendor->lower_layer->sibling_variable : NULL;

    if (!name || !lower->count)
        return NULL;

    struct mask typed = mask_parse(arena, environment_get(plan->inputs.environment, name), vendor);
    if (!layers_are_doubled(lower, &typed))
        return NULL;

    struct mask meant = layers_undouble(arena, lower, &typed);
    return mask_text(arena, &meant);
}

const char *bypass_sibling_mask(struct arena *arena, const struct mask_plan *plan)
{
    const char *meant = undouble_sibling(arena, plan);

    return meant && plan->settings.mode == MODE_STRICT ? "-1" : meant;
}

void bypass_check_sibling(struct arena *arena, struct finding **findings,
                          const struct mask_plan *plan)
{
    const struct check check = check_of(arena, plan, findings);
    const char *meant = undouble_sibling(arena, plan);

    if (!meant)
        return;

    const char *name = check.vendor->lower_layer->sibling_variable;
    struct finding *finding = check_report(
        &check, FINDING_DOUBLE_MASK, name, fix_set(arena, name, meant),
        "%s repeats numbers from %s. %s numbers those devices from 0, so some are lost or moved",
        text_assignment(arena, name, environment_get(check.environment, name)),
        text_assignment(arena, check.vendor->lower_variable, plan->layers.lower.typed),
        check.vendor->lower_layer->sibling_name);
    check_add_action(&check, finding, text_format(arena, "visshim reads it as \"%s\"", meant));
}
