#include "core/plan/cpus.h"

#include <stdlib.h>
#include <string.h>

#include "registry/registry.h"
#include "util/environment.h"
#include "util/text.h"

enum {
    WORD_BITS = 8 * sizeof(unsigned long),
};

static void add(struct cpus *cpus, long cpu)
{
    if (cpu >= 0 && cpu < CPU_LIMIT)
        cpus->words[cpu / WORD_BITS] |= 1UL << (cpu % WORD_BITS);
}

static bool has(const struct cpus *cpus, int cpu)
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
            add(&cpus, cpu);
    }
    return cpus;
}

const char *cpus_to_list(struct arena *arena, const struct cpus *cpus)
{
    const char *list = "";

    for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
        int first = cpu;

        if (!has(cpus, cpu))
            continue;
        while (has(cpus, cpu + 1))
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
        long value = strtol((char[]){digits[length - 1 - place], '\0'}, NULL, 16);

        for (int bit = 0; bit < 4; bit++)
            if (value >> bit & 1)
                add(cpus, 4 * place + bit);
    }
}

bool cpus_add_slurm_task(struct cpus *cpus, char *const *environment, int rank)
{
    const char *type = environment_get(environment, "SLURM_CPU_BIND_TYPE");
    const char *list = environment_get(environment, "SLURM_CPU_BIND_LIST");
    const char *entry = list;

    if (!list || !*list)
        return false;

    /* A list that is shorter than the tasks is used again from its start. */
    int length = 1;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
        length++;
    for (int skip = rank % length; skip > 0; skip--)
        entry = strchr(entry, ',') + 1;

    if (!type || strstr(type, "mask_cpu"))
        add_hexadecimal(cpus, entry);
    else if (strstr(type, "map_cpu"))
        add(cpus, strtol(entry, NULL, text_after(entry, "0x") ? 16 : 10));
    else
        return false;
    return true;
}
