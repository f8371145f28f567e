#include "core/plan/launcher.h"

#include "registry/registry.h"
#include "util/environment.h"
#include "util/text.h"

#define SLURM_RANK "SLURM_LOCALID"

/* Slurm comes last, because the processes of an mpirun inside a job all inherit its 0. */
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

        if (typed && !text_means(typed, ""))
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
