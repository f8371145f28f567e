#include "core/plan/relative.h"

#include "core/mask/variables.h"
#include "core/record/allocation.h"
#include "util/text.h"

static struct layers read_later(struct arena *arena, const struct layers *allocation,
                                char *const *recorded, char *const *environment)
{
    const struct vendor *vendor = allocation->vendor;
    struct edit *unchanged = NULL;

    FOR_EACH_MASK_NAME (name, vendor) {
        struct mask now = mask_parse(arena, environment_get(environment, name), vendor);
        struct mask then = mask_parse(arena, environment_get(recorded, name), vendor);

        if (mask_equal(&now, &then) || mask_equal(&now, &allocation->devices))
            edits_set(arena, &unchanged, name, NULL);
    }
    return layers_read(arena, vendor, environment_edit(arena, environment, unchanged));
}

struct relative relative_read(struct arena *arena, struct mask_plan *plan, char *const *environment)
{
    const struct plan_inputs *inputs = &plan->inputs;
    struct relative relative = {0};
    char *const *recorded;

    if (!plan->settings.is_relative || !settings_act(&plan->settings) ||
        allocation_read(arena, environment, inputs->machine, &recorded) != 0 ||
        vendor_is_multiplexed(inputs->vendor, environment, inputs->machine))
        return relative;
    relative.allocation = layers_read(arena, inputs->vendor, recorded);
    if (!relative.allocation.devices.limits)
        return relative;

    struct layers later = read_later(arena, &relative.allocation, recorded, environment);
    relative.has_later_mask = later.lower.count || later.upper.count;
    if (relative.has_later_mask)
        plan->layers = later;
    plan->layers.base = relative.allocation.devices;
    return relative;
}

static void finding_past_allocation(const struct check *check, const struct mask *base,
                                    const struct mask_request *asked)
{
    struct arena *arena = check->arena;
    bool is_physical = mask_compare(&asked->devices, base) == MASK_INSIDE;
    const struct mask *meant = is_physical ? &asked->devices : base;
    struct mask places = mask_to_relative(arena, base, meant);
    const char *fix = asked->source
                          ? text_join(arena, asked->source, " ", mask_text(arena, &places))
                          : variables_export_devices(arena, &check->plan->layers, meant);

    finding_add_refusal(
        check, FINDING_OUTSIDE_ALLOCATION,
        text_format(arena,
                    "%s counts within the allocation %s (VISSHIM_MASKS=relative), which has only "
                    "%d device%s",
                    asked->subject, text_escape(arena, mask_text(arena, base)), base->count,
                    base->count == 1 ? "" : "s"),
        text_join(arena, fix,
                  is_physical ? "  # or drop --relative, if a launcher writes physical numbers"
                              : "  # where the mask is set",
                  ""));
}

bool relative_resolve_request(const struct check *check, const struct mask *base,
                              struct mask_request *asked)
{
    if (mask_equal(&asked->devices, base))
        return true;

    struct mask devices = mask_from_relative(check->arena, base, &asked->devices);
    if (devices.count < asked->devices.count) {
        finding_past_allocation(check, base, asked);
        return false;
    }
    asked->devices = devices;
    return true;
}

/* Messages go on quoting what the user typed. */
static void replace(struct mask *mask, struct mask meaning)
{
    meaning.typed = mask->typed;
    *mask = meaning;
}

bool relative_resolve(const struct check *check, const struct relative *relative,
                      struct layers *layers)
{
    const struct layers *allocation = &relative->allocation;
    struct arena *arena = check->arena;

    if (!relative->has_later_mask)
        return true;

    struct mask_request asked = {.devices = layers->lower.limits ? layers->lower : layers->upper,
                                 .subject = layers_describe(arena, layers->vendor, layers)};
    if (!relative_resolve_request(check, &allocation->devices, &asked))
        return false;
    if (layers->lower.limits) {
        /* An upper mask counts within this one already. */
        replace(&layers->lower, asked.devices);
    } else {
        layers->lower = allocation->lower;
        replace(&layers->upper, mask_from_relative(arena, &allocation->upper, &layers->upper));
        for (size_t i = 0; i < LENGTH(layers->aliases); i++)
            if (layers->aliases[i].count)
                replace(&layers->aliases[i], layers->upper);
    }
    layers->devices = mask_compose(arena, &layers->lower, &layers->upper);
    return true;
}
