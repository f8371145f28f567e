/* `--visible rank` and `--visible closest`: one of the inherited devices for each rank. */
#include <sys/param.h>
#include <unistd.h>

#include "cli/run/run.h"
#include "core/plan/rank.h"
#include "probe/gpus.h"

struct rank {
    struct arena *arena;
    const struct launcher *launcher;
    int number;
    /* For the inherited mask. The runtime is asked only if the mask's text is not enough. */
    struct prediction inherited;
    struct mask devices;  /* Those to choose from: one entry for each card or tile. */
    bool has_own_devices; /* `devices` are for this rank alone, not for the whole node. */
    struct finding **findings;
};

static const char *read_rank(struct rank *rank, char *const *environment)
{
    if (!(rank->launcher = launcher_find(environment)))
        return "no launcher has given this process a local rank, such as SLURM_LOCALID or "
               "LOCAL_RANK; put the launcher first: srun visshim run --visible rank -- COMMAND";

    const char *name = rank->launcher->rank_variable;
    const char *typed = environment_get(environment, name);
    const char *tasks = environment_get(environment, "SLURM_NTASKS");

    if ((rank->number = text_to_index(typed)) < 0)
        return text_join(rank->arena, text_assignment(rank->arena, name, typed),
                         " is not a number, so this process has no local rank", "");
    /* In a batch script SLURM_LOCALID is 0, so every rank that it starts would get one device. */
    if (launcher_is_slurm(name) && !environment_get(environment, "SLURM_STEP_ID") &&
        text_equal(environment_get(environment, "ENVIRONMENT"), "BATCH") && tasks &&
        text_to_index(tasks) > 1)
        return "this is the batch script, and not one of its ranks; put the launcher first: srun "
               "visshim run --visible rank -- COMMAND";
    return NULL;
}

/* The address of `devices[logical]`, or "". Some Intel drivers show all tiles as one device. */
static const char *pci_address_of(const struct rank *rank, int logical)
{
    const struct prediction *inherited = &rank->inherited;
    const struct mask *cards = &inherited->plan.layers.devices;

    if (inherited->numbering.count < rank->devices.count)
        logical = mask_to_logical(cards, rank->devices.entries[logical].index);
    return logical >= 0 && logical < inherited->numbering.count
               ? prediction_device(inherited, logical)->pci_address
               : "";
}

/* The CPUs that srun has bound each group of ranks to; NULL if srun has not bound this job. */
static const struct cpus *stated_cpus(const struct rank *rank, int group_count, int local_size)
{
    int per_device = rank->inherited.plan.settings.ranks_per_device;
    struct cpus *cpus = must_alloc(rank->arena, (size_t)group_count, sizeof *cpus);

    if (!launcher_is_slurm(rank->launcher->rank_variable))
        return NULL;
    for (int other = 0; other < MIN(local_size, CPU_LIMIT) && other / per_device < group_count;
         other++)
        if (!cpus_add_slurm_task(&cpus[other / per_device], rank->inherited.plan.inputs.environment,
                                 other))
            return NULL;
    return cpus;
}

static void check_distance(const struct rank *rank, int logical, const struct cpus *near)
{
    struct arena *arena = rank->arena;
    struct cpus own = topology_own_cpus();
    struct mask device = {.limits = true, .count = 1, .entries = &rank->devices.entries[logical]};

    if (cpus_first(near) == CPU_LIMIT || cpus_in_common(&own, near) > 0)
        return;
    findings_add(
        arena, rank->findings, FINDING_FAR_DEVICE,
        text_format(arena,
                    "local rank %d runs on CPUs %s, but its device %s is near CPUs %s. "
                    "Copies to and from the device may be slow",
                    rank->number, cpus_to_list(arena, &own), mask_text(arena, &device),
                    cpus_to_list(arena, near)),
        text_join(arena, "bind each rank near its device with ", rank->launcher->bind_advice, ""));
}

/* Picks this rank's nearest entry of `rank->devices`. @p row indexes closest_table()'s result. */
static int find_closest(const struct rank *rank, int row)
{
    int count = rank->devices.count;
    int per_device = rank->inherited.plan.settings.ranks_per_device;
    int local_size = launcher_local_size(rank->launcher, rank->inherited.plan.inputs.environment);
    int group_count = local_size ? (local_size - 1) / per_device + 1 : count;
    struct device_place *places = must_alloc(rank->arena, (size_t)count, sizeof *places);
    struct node_layout node = {count, places, MIN(group_count, count), NULL};
    struct cpus own = topology_own_cpus();

    for (int logical = 0; logical < count; logical++)
        places[logical] = topology_place(rank->arena, pci_address_of(rank, logical));

    bool is_alone = rank->has_own_devices;
    if (is_alone)
        node = (struct node_layout){count, places, 1, &own};
    else
        node.rank_cpus = stated_cpus(rank, node.rank_count, local_size ? local_size : CPU_LIMIT);

    const int *table = closest_table(rank->arena, &node);
    int logical = table ? table[is_alone ? 0 : row] : 0;

    /* With too many ranks, `shared-device` is the cause, and no binding would help. */
    if (is_alone || MAX(group_count, rank->number / per_device + 1) <= count)
        check_distance(rank, logical, &places[logical].numa_node);
    return logical;
}

static struct obstacle list_devices(struct rank *rank, struct plan_inputs inputs, bool closest)
{
    struct arena *arena = rank->arena;
    struct prediction *inherited = &rank->inherited;
    const struct mask *mask = &inherited->plan.layers.devices;

    /* VISSHIM_DEVICE=rank would narrow Intel's mask before we have chosen. */
    inputs.environment = environment_with(arena, inputs.environment, "VISSHIM_DEVICE", NULL);
    if (mask_plan_predict(arena, &inputs, &inherited->plan) < 0)
        return obstacle_trouble("out of memory");

    const struct finding *findings = inherited->plan.findings;
    rank->devices = mask_split_tiles(arena, mask);
    if (closest || !mask->limits) {
        struct obstacle obstacle = launch_predict(
            arena, (struct probe_request){inputs.vendor, inputs.environment, .describe = true},
            inherited);

        if (obstacle.status)
            return obstacle;
        findings = inherited->numbering.findings;
        if (!mask->limits)
            rank->devices = mask_first(arena, inherited->numbering.count);
        else if (!mask_has_tiles(mask))
            rank->devices.count = MIN(rank->devices.count, inherited->numbering.count);
    }

    /* The shim will see only the new mask, so the mistakes in the old one are reported here. */
    for (; findings; findings = findings->next)
        if (findings->variable && vendor_reads(inputs.vendor, findings->variable))
            findings_append(arena, rank->findings, findings);
    if (rank->devices.count > 0)
        return (struct obstacle){0};
    return (struct obstacle){
        .status = STATUS_WRONG_COUNT,
        .reason = "this rank has no device to choose from; visshim doctor says why",
        .findings = *rank->findings,
        .may_retry = !mask->limits,
    };
}

/* Whether the launcher has the same mask, so that all ranks share it: `MASK=3 mpirun ...`. */
static bool mask_is_the_launchers(const struct rank *rank, const struct vendor *vendor)
{
    char **parent;

    return file_read_environment(rank->arena, getppid(), &parent) == 0 &&
           !environment_get(parent, rank->launcher->rank_variable) &&
           vendor_masks_match(vendor, parent, environ);
}

struct obstacle rank_choose(struct arena *arena, const struct plan_inputs *inherited, bool closest,
                            struct mask *chosen, struct finding **findings)
{
    struct rank rank = {.arena = arena, .findings = findings};
    struct mask_plan *plan = &rank.inherited.plan;
    struct obstacle obstacle = obstacle_trouble(read_rank(&rank, inherited->environment));

    if (!obstacle.status)
        obstacle = list_devices(&rank, *inherited, closest);
    if (obstacle.status)
        return obstacle;
    plan->settings.rank_variable = rank.launcher->rank_variable;
    plan->settings.device_number = rank.number;
    rank.has_own_devices = rank_has_own_devices(plan, rank.devices.count) &&
                           !mask_is_the_launchers(&rank, inherited->vendor);

    int row = rank_share(arena, plan, rank.devices.count, rank.has_own_devices ? NULL : findings);
    const struct mask_entry *entry =
        &rank.devices.entries[closest ? find_closest(&rank, row) : row];

    *chosen = (struct mask){
        .limits = true, .has_names = entry->name != NULL, .count = 1, .entries = entry};
    return obstacle;
}
