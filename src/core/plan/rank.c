#include "core/plan/rank.h"

#include "util/text.h"

int rank_device(struct arena *arena, const struct mask_plan *plan, int count,
                struct finding **findings)
{
    int rank = plan->settings.device_number;
    int logical = rank % count;

    /* With a mask of one device the launcher has most likely given each rank its own. */
    if (rank >= count && (count > 1 || !plan->layers.devices.limits))
        findings_add(
            arena, findings, FINDING_SHARED_DEVICE,
            text_format(
                arena,
                "%s=\"%d\", but only %d device%s visible. This rank shares device %d with rank %d",
                plan->settings.rank_variable, rank, count, count > 1 ? "s are" : " is", logical,
                logical),
            text_format(arena, "start at most %d rank%s on each node", count,
                        count > 1 ? "s" : ""));
    return logical;
}

/* Built-in graphics beside the cards that the ranks are to share out. */
static bool is_bystander(const struct mask_plan *plan)
{
    const struct plan_inputs *inputs = &plan->inputs;

    if (plan->layers.devices.limits || plan->settings.vendor == inputs->vendor)
        return false;
    FOR_EACH_VENDOR (other)
        if (other != inputs->vendor && vendor_has_devices(other, inputs->machine))
            return true;
    return false;
}

void narrow_to_rank(struct arena *arena, struct mask_plan *plan)
{
    struct layers *layers = &plan->layers;
    int device_count = plan->inputs.machine->device_count;

    if (plan->settings.device != DEVICE_RANK || !settings_act(&plan->settings) ||
        !vendor_has_handles(plan->inputs.vendor) || is_bystander(plan) ||
        (layers->devices.limits && !layers->devices.count))
        return;

    struct mask_entry *own = arena_alloc(arena, sizeof *own);
    if (!own)
        return;
    if (layers->devices.limits) {
        struct mask parts = mask_split_tiles(arena, &layers->devices);

        if (!parts.count)
            return;
        *own = parts.entries[rank_device(arena, plan, parts.count, &plan->findings)];
    } else {
        /* The runtime reads its mask before it can be asked how many devices there are. */
        own->index = device_count ? rank_device(arena, plan, device_count, &plan->findings)
                                  : plan->settings.device_number;
    }
    plan->is_narrowed = true;
    layers->upper = layers->devices = (struct mask){.limits = true, .count = 1, .entries = own};
}
