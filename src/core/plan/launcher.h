/* The programs that start ranks, such as srun and mpirun, and what they tell each rank. */
#pragma once

#include "util/arena.h"

/* The texts are arrays, so that the shim needs no relocation for them. */
struct launcher {
    char rank_variable[28]; /**< The number of this rank on its node, from 0. */
    char size_variable[28]; /**< How many ranks the node has; "" if the launcher does not say. */
    /** How to bind ranks to the CPUs in rank order, spread over the whole node. */
    char bind_advice[88];
};

/** The launcher whose rank variable is set, or NULL. The value may not be a number. */
const struct launcher *launcher_find(char *const *environment);

/** The local rank; negative if no launcher has set one, or it is not a number. */
int launcher_local_rank(char *const *environment);

/** Whether @p rank_variable is that of srun. */
bool launcher_is_slurm(const char *rank_variable);

/** How many ranks @p launcher has started on this node; 0 if it does not say. */
int launcher_local_size(const struct launcher *launcher, char *const *environment);
