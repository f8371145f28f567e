#include "core/plan/rank.h"

#include <string.h>

#include "util/text.h"

#define SLURM_RANK "SLURM_LOCALID"

/* Slurm comes last: the ranks of an mpirun inside a job all inherit SLURM_LOCALID=0. */
static const struct launcher launchers[] = {
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE", "taskset or numactl"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     "mpirun --map-by ppr:N:numa, for N ranks on each NUMA node"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", "mpiexec -bind-to core:N, for N cores to each rank"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", "MV2_CPU_MAPPING"},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE", "MVP_CPU_MAPPING"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE",
     "mpiexec --cpu-bind depth --depth N, for N CPUs to each rank"},
    {"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", "mpiexec --cpu-bind"},
    {"FLUX_TASK_LOCAL_ID", "", "flux run -o cpu-affinity=per-task"},
    {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE",
     "jsrun --bind packed:N, for N cores to each rank"},
    {SLURM_RANK, "SLURM_STEP_TASKS_PER_NODE",
     "srun --gres-flags=enforce-binding, or --cpu-bind=mask_cpu:MASK,MASK,..."},
};

const struct launcher *launcher_find(char *const *environment)
{
    for (size_t i = 0; i < LENGTH(launchers); i++) {
        const char *typed = environment_get(environment, launchers[i].rank_variable);

        if (typed && !text_equal_loosely(typed, ""))
            return &launchers[i];
    }
    return NULL;
}

int launcher_local_rank(char *const *environment)
{
    const struct launcher *launcher = launcher_find(environment);

    return launcher ? text_to_index(environment_get(environment, launcher->rank_variable)) : -1;
}

bool launcher_is_slurm(const char *rank_variable)
{
    return text_equal(rank_variable, SLURM_RANK);
}

/* Slurm lists all nodes: "4(x2),3" is 4 tasks on nodes 0 and 1, and 3 on node 2. */
static int tasks_on_node(const char *list, int node)
{
    while (list && node >= 0) {
        int tasks = text_read_number(&list);
        const char *times = text_after(list, "(x");
        int nodes = times ? text_read_number(&times) : 1;

        if (nodes < 1)
            break;
        if (node < nodes)
            return tasks;
        node -= nodes;
        list = times ? text_after(times, "),") : text_after(list, ",");
    }
    return 0;
}

int launcher_local_size(const struct launcher *launcher, char *const *environment)
{
    const char *typed = environment_get(environment, launcher->size_variable);
    const char *node = environment_get(environment, "SLURM_NODEID");
    int size = 0;

    if (launcher_is_slurm(launcher->rank_variable))
        size = tasks_on_node(typed, node ? text_to_index(node) : 0);
    else if (typed)
        size = text_to_index(typed);
    return size > 0 ? size : 0;
}

bool rank_has_own_devices(const struct mask_plan *plan, int count)
{
    char *const *environment = plan->inputs.environment;
    const char *binding = environment_get(environment, "SLURMD_TRES_BIND");

    /* Slurm sets these bindings for srun --gpus-per-task and --ntasks-per-gpu. */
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

/* Whether the plan's vendor is only the built-in graphics, and the ranks use another's cards. */
static bool is_built_in_graphics(const struct mask_plan *plan)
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

    if (plan->settings.device != DEVICE_RANK || !settings_may_act(&plan->settings) ||
        !vendor_has_handles(plan->inputs.vendor) || is_built_in_graphics(plan) ||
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
