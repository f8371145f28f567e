#include "core/plan/rank.h"

#include <string.h>

#include "core/plan/launcher.h"
#include "util/text.h"

bool rank_has_own_devices(const struct mask_plan *plan, int count)
{
    char *const *environment = plan->inputs.environment;
    const char *binding = environment_get(environment, "SLURMD_TRES_BIND");

    /* As after srun --gpus-per-task or --ntasks-per-gpu. */
    if (launcher_is_slurm(plan->settings.rank_variable) && binding &&
        (strstr(binding, "gpu:per_task") || strstr(binding, "gpu:single")))
        return true;
    /* A mask of one device was most likely set for this rank, unless the job has no other. */
    return count == 1 && plan->layers.devices.limits &&
           !text_equal(environment_get(environment, "SLURM_GPUS_ON_NODE"), "1");
}

int rank_share(struct arena *arena, const struct mask_plan *plan, int count,
               struct finding **findings)
{
    const struct settings *settings = &plan->settings;
    int rank = settings->device_number;
    int group = rank / settings->ranks_per_device;
    int logical = group % count;

    if (group < count)
        return logical;

    const struct launcher *launcher = launcher_find(plan->inputs.environment);
    int local_size = launcher ? launcher_local_size(launcher, plan->inputs.environment) : 0;
    int last_rank = local_size > rank ? local_size - 1 : rank;

    findings_add(arena, findings, FINDING_SHARED_DEVICE,
                 text_format(arena,
                             "%s=\"%d\", but only %d device%s visible. This rank shares its device "
                             "with rank %d",
                             settings->rank_variable, rank, count, count > 1 ? "s are" : " is",
                             logical * settings->ranks_per_device),
                 text_format(arena,
                             "start fewer ranks on each node, or allow the sharing with visshim "
                             "run --ranks-per-gpu %ld",
                             last_rank / count + 1L));
    return logical;
}

int rank_device(struct arena *arena, const struct mask_plan *plan, int count,
                struct finding **findings)
{
    return rank_share(arena, plan, count, rank_has_own_devices(plan, count) ? NULL : findings);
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
                                  : plan->settings.device_number / plan->settings.ranks_per_device;
    }
    plan->is_narrowed = true;
    layers->upper = layers->devices = (struct mask){.limits = true, .count = 1, .entries = own};
}
