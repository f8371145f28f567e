#include "core/plan/closest.h"

#include <stdlib.h>
#include <string.h>

#include "registry/registry.h"
#include "util/environment.h"
#include "util/text.h"

enum {
    WORD_BITS = 8 * sizeof(unsigned long),
    UNASSIGNED = -1,
};

static void add_cpu(struct cpus *cpus, long cpu)
{
    if (cpu >= 0 && cpu < CPU_LIMIT)
        cpus->words[cpu / WORD_BITS] |= 1UL << (cpu % WORD_BITS);
}

static bool has_cpu(const struct cpus *cpus, int cpu)
{
    return cpu < CPU_LIMIT && (cpus->words[cpu / WORD_BITS] >> (cpu % WORD_BITS) & 1);
}

struct cpus cpus_from_list(const char *list)
{
    struct cpus cpus = {0};

    for (int first; list && (first = text_read_number(&list)) >= 0; list = text_after(list, ",")) {
        int last = first;

        if (*list == '-') {
            list++;
            last = text_read_number(&list);
        }
        for (int cpu = first; cpu <= last && cpu < CPU_LIMIT; cpu++)
            add_cpu(&cpus, cpu);
    }
    return cpus;
}

const char *cpus_to_list(struct arena *arena, const struct cpus *cpus)
{
    const char *list = "";

    for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
        int first = cpu;

        if (!has_cpu(cpus, cpu))
            continue;
        while (has_cpu(cpus, cpu + 1))
            cpu++;
        list = text_format(arena, "%s%s%d", list, *list ? "," : "", first);
        if (cpu > first)
            list = text_format(arena, "%s-%d", list, cpu);
    }
    return list;
}

int cpus_first(const struct cpus *cpus)
{
    for (int i = 0; i < (int)LENGTH(cpus->words); i++)
        if (cpus->words[i])
            return i * WORD_BITS + __builtin_ctzl(cpus->words[i]);
    return CPU_LIMIT;
}

int cpus_in_common(const struct cpus *one, const struct cpus *other)
{
    int count = 0;

    for (size_t i = 0; i < LENGTH(one->words); i++)
        count += __builtin_popcountl(one->words[i] & other->words[i]);
    return count;
}

/* In `0xFF00` the last digit holds CPUs 0 to 3. */
static void add_hexadecimal(struct cpus *cpus, const char *mask)
{
    const char *digits = text_after_any_case(mask, "0x") ? mask + 2 : mask;
    long length = (long)strspn(digits, "0123456789abcdefABCDEF");

    for (long place = 0; place < length; place++) {
        int value = text_hex_value(digits[length - 1 - place]);

        for (int bit = 0; bit < 4; bit++)
            if (value >> bit & 1)
                add_cpu(cpus, 4 * place + bit);
    }
}

bool cpus_add_slurm_task(struct cpus *cpus, char *const *environment, int rank)
{
    const char *type = environment_get(environment, "SLURM_CPU_BIND_TYPE");
    const char *list = environment_get(environment, "SLURM_CPU_BIND_LIST");
    const char *entry = list;

    if (!list || !*list)
        return false;

    /* If the list has fewer entries than there are tasks, Slurm starts again from its beginning. */
    int length = 1;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        length++;
    for (int skip = rank % length; skip > 0; skip--)
        entry = strchr(entry, ',') + 1;

    if (!type || strstr(type, "mask_cpu"))
        add_hexadecimal(cpus, entry);
    else if (strstr(type, "map_cpu"))
        add_cpu(cpus, strtol(entry, NULL, text_after(entry, "0x") ? 16 : 10));
    else
        return false;
    return true;
}

struct rank_assignment {
    const struct node_layout *node;
    int *left; /* The devices, sorted by their first CPU; UNASSIGNED once a rank has taken one. */
    int *table;
};

/* A stable sort by each device's first CPU. Devices with no known CPUs come last. */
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

static void take(const struct rank_assignment *assignment, int rank, int position)
{
    assignment->table[rank] = assignment->left[position];
    assignment->left[position] = UNASSIGNED;
}

/* Gives @p rank the free device whose NUMA node, or socket, has most of the rank's CPUs, if any. */
static void take_nearest(const struct rank_assignment *assignment, int rank, bool by_socket)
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
    const struct rank_assignment assignment = {node, left, table};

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
