/* Ranks: what launchers such as srun and mpirun tell each rank, and which device it gets. */
#pragma once

#include "core/plan/plan.h"

/* The strings are arrays and not pointers, so that the shim needs no relocations for them. */
struct launcher {
    char rank_variable[28]; /**< It holds the number of this rank on its node, from 0. */
    char size_variable[28]; /**< It holds the number of ranks on the node; "" if there is none. */
    /** Advice on how to bind ranks to CPUs in rank order, spread over the whole node. */
    char bind_advice[88];
};

/** The launcher whose rank variable is set, or NULL. The variable's value is not checked. */
const struct launcher *launcher_find(char *const *environment);

/** The local rank; negative if no launcher has set one, or it is not a number. */
int launcher_local_rank(char *const *environment);

/** Whether @p rank_variable is that of srun. */
bool launcher_is_slurm(const char *rank_variable);

/** How many ranks @p launcher has started on this node; 0 if it does not say. */
int launcher_local_size(const struct launcher *launcher, char *const *environment);

/** Whether the @p count devices were set aside for this rank, and are not the whole node's. */
bool rank_has_own_devices(const struct mask_plan *plan, int count);

/**
 * The rank's logical index when all ranks of the node share @p count devices, which is not 0. With
 * too many ranks it adds `shared-device` to @p findings, unless that is NULL.
 */
int rank_share(struct arena *arena, const struct mask_plan *plan, int count,
               struct finding **findings);

/** As rank_share(), but it adds no finding if rank_has_own_devices(). */
int rank_device(struct arena *arena, const struct mask_plan *plan, int count,
                struct finding **findings);

/** For VISSHIM_DEVICE=rank on a runtime with no current device: hides all but the rank's own. */
void narrow_to_rank(struct arena *arena, struct mask_plan *plan);
