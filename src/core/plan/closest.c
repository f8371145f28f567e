#include "core/plan/closest.h"

enum {
    UNASSIGNED = -1,
};

struct assignment {
    const struct node_layout *node;
    int *left; /* The devices in the order of their CPUs; UNASSIGNED where one has been taken. */
    int *table;
};

/* Devices on the same CPUs keep their order, and those of unknown place come last. */
static void sort_by_cpus(const struct node_layout *node, int *order)
{
    for (int device = 0; device < node->device_count; device++) {
        int first_cpu = cpus_first(&node->devices[device].numa_node);
        int at = device;

        for (; at > 0 && cpus_first(&node->devices[order[at - 1]].numa_node) > first_cpu; at--)
            order[at] = order[at - 1];
        order[at] = device;
    }
}

static void take(const struct assignment *assignment, int rank, int position)
{
    assignment->table[rank] = assignment->left[position];
    assignment->left[position] = UNASSIGNED;
}

/* Gives @p rank the device that has most of its CPUs on the same NUMA node, or socket, if any. */
static void take_nearest(const struct assignment *assignment, int rank, bool by_socket)
{
    const struct node_layout *node = assignment->node;
    int best = 0;
    int best_count = 0;

    for (int position = 0; position < node->device_count; position++) {
        if (assignment->left[position] == UNASSIGNED)
            continue;

        const struct device_place *place = &node->devices[assignment->left[position]];
        int count =
            cpus_in_common(&node->rank_cpus[rank], by_socket ? &place->socket : &place->numa_node);

        if (count > best_count) {
            best = position;
            best_count = count;
        }
    }
    if (best_count > 0)
        take(assignment, rank, best);
}

const int *closest_table(struct arena *arena, const struct node_layout *node)
{
    int count = node->device_count;
    int *left = arena_alloc(arena, (size_t)count * sizeof *left);
    int *table = arena_alloc(arena, (size_t)count * sizeof *table);
    const struct assignment assignment = {node, left, table};

    if (!left || !table)
        return NULL;
    sort_by_cpus(node, left);
    for (int rank = 0; rank < count; rank++)
        table[rank] = UNASSIGNED;

    if (node->rank_cpus) {
        /* Two rounds, so that a rank with no near device does not take another rank's near one. */
        for (int rank = 0; rank < node->rank_count; rank++)
            take_nearest(&assignment, rank, false);
        for (int rank = 0; rank < node->rank_count; rank++)
            if (table[rank] == UNASSIGNED)
                take_nearest(&assignment, rank, true);
    } else {
        /* Two ranks on eight devices get the first and the fifth: one on each socket. */
        for (int rank = 0; rank < node->rank_count; rank++)
            take(&assignment, rank, rank * count / node->rank_count);
    }

    for (int rank = 0, position = 0; rank < count; rank++) {
        if (table[rank] != UNASSIGNED)
            continue;
        while (left[position] == UNASSIGNED)
            position++;
        take(&assignment, rank, position);
    }
    return table;
}
