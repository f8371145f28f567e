/* The table of `--visible closest`, and the facts that it is made from. */
#include <stdlib.h>
#include <string.h>

#include "core/plan/closest.h"
#include "core/plan/rank.h"
#include "support.h"

enum {
    MOST = 16,
    TRIALS = 2000,
};

/* Each device is "NUMA node's CPUs/socket's CPUs", or "?" if the kernel knows neither. */
#define LUMI_NODE(cpus) cpus "/0-127 " cpus "/0-127 "
#define LUMI                   \
    LUMI_NODE("48-63,112-127") \
    LUMI_NODE("16-31,80-95") LUMI_NODE("0-15,64-79") LUMI_NODE("32-47,96-111")
#define FOUR(device) device " " device " " device " " device " "
#define TWO_SOCKETS FOUR("0-31/0-31") FOUR("32-63/32-63")
/* As on some Intel boards, where the sockets take turns in the numbering. */
#define EVEN_AND_ODD "1,3,5,7/1,3,5,7 1,3,5,7/1,3,5,7 0,2,4,6/0,2,4,6 0,2,4,6/0,2,4,6"
/* Eight NUMA nodes, of which every other one has a device. */
#define SPARSE "18-23/0-23 6-11/0-23 42-47/24-47 30-35/24-47"

static int read_words(const char *text, const char *words[MOST])
{
    char *rest = (char *)text_duplicate(arena, text);
    int count = 0;

    for (const char *word; (word = strtok_r(rest, " ", &rest));)
        words[count++] = word;
    return count;
}

/* @p ranks has each rank's CPUs, or "-" for each rank if the launcher states none. */
static const char *assign(const char *devices, const char *ranks)
{
    const char *words[MOST];
    struct device_place places[MOST];
    struct cpus cpus[MOST];
    struct node_layout node = {.device_count = read_words(devices, words), .devices = places};
    const char *result = "";

    for (int i = 0; i < node.device_count; i++) {
        const char *slash = strchr(words[i], '/');

        places[i].numa_node = cpus_from_list(words[i]);
        places[i].socket = cpus_from_list(slash ? slash + 1 : "");
    }
    node.rank_count = read_words(ranks, words);
    node.rank_cpus = *ranks == '-' ? NULL : cpus;
    for (int i = 0; i < node.rank_count; i++)
        cpus[i] = cpus_from_list(words[i]);

    const int *table = closest_table(arena, &node);
    for (int rank = 0; rank < node.rank_count; rank++)
        result = text_format(arena, "%s%s%d", result, rank ? "," : "", table[rank]);
    return result;
}

Test(closest, each_rank_gets_a_device_near_its_cpus)
{
    static const struct {
        const char *name, *devices, *ranks, *expected;
    } rows[] = {
        {"LUMI, block", LUMI, "1-7 9-15 17-23 25-31 33-39 41-47 49-55 57-63", "4,5,2,3,6,7,0,1"},
        {"LUMI, not stated", LUMI, "- - - - - - - -", "4,5,2,3,6,7,0,1"},
        {"LUMI, cyclic", LUMI, "1 17 33 49 2 18 34 50", "4,2,6,0,5,3,7,1"},
        {"LUMI, the site's own binding", LUMI, "49 57 17 25 1 9 33 41", "0,1,2,3,4,5,6,7"},
        {"LUMI, both threads of each core", LUMI, "49-55,113-119 1-7,65-71", "0,4"},
        {"LUMI, second threads only", LUMI, "113 97 81 65", "0,6,2,4"},
        {"LUMI, four ranks", LUMI, "- - - -", "4,2,6,0"},
        {"two sockets, block", TWO_SOCKETS, "0 1 2 3 32 33 34 35", "0,1,2,3,4,5,6,7"},
        {"two sockets, cyclic", TWO_SOCKETS, "0 32 1 33 2 34 3 35", "0,4,1,5,2,6,3,7"},
        {"two sockets, one rank on each", TWO_SOCKETS, "- -", "0,4"},
        {"two sockets, five ranks on the first", TWO_SOCKETS, "0 1 2 3 4 32", "0,1,2,3,5,4"},
        {"two sockets, mostly on the second", TWO_SOCKETS, "30-40", "4"},
        {"unbound", TWO_SOCKETS, "0-63 0-63 0-63", "0,1,2"},
        {"even and odd", EVEN_AND_ODD, "0 1 2 3", "2,0,3,1"},
        {"no device on the rank's NUMA node", SPARSE, "0 24 12 36", "1,3,0,2"},
        {"one device with no NUMA node", "? 8-15/0-15 0-7/0-15", "0 1 8", "2,0,1"},
        {"the same, not stated", "? 8-15/0-15 0-7/0-15", "- - -", "2,1,0"},
        {"no NUMA node at all", "? ? ?", "5 4 3", "0,1,2"},
    };

    FOR_EACH_ROW (row, rows)
        EXPECT_TEXT(assign(row->devices, row->ranks), row->expected, row->name);
}

static int random_below(int limit)
{
    static unsigned short state[3] = {0x5eed, 2, 5};

    return (int)(nrand48(state) % limit);
}

/* Empty about once in three. */
static struct cpus random_cpus(void)
{
    int first = random_below(64);

    return cpus_from_list(text_format(arena, "%d-%d", first, first - 8 + random_below(24)));
}

Test(closest, no_two_ranks_collide_and_none_is_far_while_a_near_device_is_unused)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        struct device_place places[MOST];
        struct cpus cpus[MOST];
        int count = 1 + random_below(MOST);
        struct node_layout node = {count, places, 1 + random_below(count), trial % 4 ? cpus : NULL};
        unsigned given = 0;
        bool wastes = false;

        for (int i = 0; i < count; i++) {
            places[i].numa_node = random_cpus();
            places[i].socket = random_cpus();
            cpus[i] = random_cpus();
        }

        const int *table = closest_table(arena, &node);
        for (int rank = 0; rank < count; rank++)
            given |= 1U << table[rank];
        for (int rank = 0; node.rank_cpus && rank < node.rank_count; rank++)
            for (int unused = node.rank_count; unused < count; unused++)
                wastes |= !cpus_in_common(&cpus[rank], &places[table[rank]].numa_node) &&
                          cpus_in_common(&cpus[rank], &places[table[unused]].numa_node);
        cr_assert(given == (1U << count) - 1 && !wastes, "trial %d", trial);
    }
}

Test(closest, slurm_states_the_cpus_of_every_task)
{
    static const struct {
        const char *type, *list;
        int rank;
        const char *expected;
    } rows[] = {
        {"mask_cpu:", "0x00FE,0xFE00", 1, "9-15"},
        {"cores,mask_cpu:", "1,fe0000000000000000fe", 1, "1-7,73-79"},
        {"mask_cpu:", "0x1,0x2", 4, "0"},
        {"map_cpu:", "49,57,010", 2, "10"},
        {"map_cpu:", "0x11", 0, "17"},
        {"map_cpu:", "99999999999999999999,-1", 0, ""},
        {"mask_cpu:", ",,", 2, ""},
        {"mask_ldom:", "0x1", 0, NULL},
        {"none", "", 0, NULL},
    };

    FOR_EACH_ROW (row, rows) {
        char *const *environment =
            with(with(NULL, "SLURM_CPU_BIND_TYPE", row->type), "SLURM_CPU_BIND_LIST", row->list);
        struct cpus cpus = {0};
        bool is_stated = cpus_add_slurm_task(&cpus, environment, row->rank);

        EXPECT_TEXT(is_stated ? cpus_to_list(arena, &cpus) : NULL, row->expected, row->list);
    }
}

Test(closest, the_launcher_that_gave_the_rank_tells_how_many_there_are)
{
#define SLURM "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=4(x2),3,2(x10)"
    static const struct {
        char *environment[ROW_VARIABLES];
        int expected;
    } rows[] = {
        {{SLURM, "SLURM_NODEID=1"}, 4},
        {{SLURM, "SLURM_NODEID=2"}, 3},
        {{SLURM, "SLURM_NODEID=12"}, 2},
        {{SLURM, "SLURM_NODEID=13"}, 0},
        {{SLURM, "MPI_LOCALRANKID=0", "MPI_LOCALNRANKS=6"}, 6},
        {{SLURM, "LOCAL_RANK=0"}, 0},
        {{"SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=4(x"}, 0},
        {{"LOCAL_RANK=0", "LOCAL_WORLD_SIZE=many"}, 0},
    };

    FOR_EACH_ROW (row, rows)
        cr_expect_eq(launcher_local_size(launcher_find(row->environment), row->environment),
                     row->expected, "%s", entries_of(row->environment));
}
