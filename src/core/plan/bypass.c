#include "core/plan/plan.h"

#include <string.h>

#include "core/findings/check.h"
#include "core/mask/mask.h"
#include "util/text.h"

bool bypass_is_offloader(const struct lower_layer *layer, const char *path)
{
    const char *slash = strrchr(path, '/');

    FOR_EACH (name, layer->offloaders)
        if (text_after(slash ? slash + 1 : path, *name))
            return true;
    return false;
}

/* The lower mask gets the devices and the aliases count them, so both kinds of program agree. */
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

    findings_append(arena, findings,
                    &(struct finding){
                        .code = FINDING_MASK_BYPASSED,
                        .message = text_format(
                            arena, "%s uses %s without %s, so %s does not apply to it%s", who,
                            vendor->lower_layer->name, vendor->apis[0]->name, mask, effect),
                        .remedy = fix_for(arena, layers),
                    });
}

void bypass_check_count(struct arena *arena, struct finding **findings,
                        const struct mask_plan *plan, const char *file, int count)
{
    const struct layers *layers = &plan->layers;

    if (!layers->winner || count <= layers->devices.count ||
        vendor_has_rival_for(layers->vendor, layers->winner->name, plan->inputs.machine))
        return;
    add_bypassed(arena, findings, layers, text_escape(arena, file),
                 text_format(arena, ", and it sees %d device%s", count, count == 1 ? "" : "s"));
}

void bypass_check_file(struct arena *arena, struct finding **findings, const struct layers *layers)
{
    if (!layers->lower.limits || layers->devices.count < layers->lower.count)
        add_bypassed(arena, findings, layers, "the file", "");
}

static struct mask sibling_mask(struct arena *arena, const struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    const char *name = vendor->lower_layer ? vendor->lower_layer->sibling_variable : NULL;
    bool may_repeat = name && plan->layers.lower.count;

    return mask_parse(arena, may_repeat ? environment_get(plan->inputs.environment, name) : NULL,
                      vendor);
}

static const char *undoubled_text(struct arena *arena, const struct mask *lower,
                                  const struct mask *typed)
{
    if (!typed->limits || !layers_doubled(lower, typed))
        return NULL;

    struct mask meant = layers_undouble(arena, lower, typed);
    return mask_text(arena, &meant);
}

const char *bypass_sibling_mask(struct arena *arena, const struct mask_plan *plan)
{
    struct mask typed = sibling_mask(arena, plan);
    const char *meant = undoubled_text(arena, &plan->layers.lower, &typed);

    return meant && plan->settings.mode == MODE_STRICT ? "-1" : meant;
}

void bypass_check_sibling(struct arena *arena, struct finding **findings,
                          const struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    struct mask typed = sibling_mask(arena, plan);
    const char *meant = undoubled_text(arena, &plan->layers.lower, &typed);

    if (!meant)
        return;

    const char *name = vendor->lower_layer->sibling_variable;
    const char *fact = text_format(
        arena,
        "%s repeats numbers from %s. %s numbers those devices from 0, so some are lost or moved",
        text_assignment(arena, name, typed.typed),
        text_assignment(arena, vendor->lower_variable, plan->layers.lower.typed),
        vendor->lower_layer->sibling_name);

    check_report(&(struct check){arena, plan, findings},
                 (struct mistake){
                     .code = FINDING_DOUBLE_MASK,
                     .variable = name,
                     .fact = fact,
                     .action = text_format(arena, "visshim reads it as \"%s\"", meant),
                     .fix = fix_set(arena, name, meant),
                 });
}
