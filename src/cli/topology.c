#include "cli/topology.h"

#include <ctype.h>
#include <sched.h>

#include "probe/file.h"
#include "probe/handle.h"
#include "util/text.h"

enum {
    LIST_SIZE_LIMIT = 64 * 1024,
};

struct cpus topology_own_cpus(void)
{
    struct cpus cpus = {0};

    sched_getaffinity(0, sizeof cpus.words, (cpu_set_t *)cpus.words);
    return cpus;
}

/* "" if it cannot be read. */
static const char *read_text(struct arena *arena, const char *path)
{
    struct contents contents;

    return file_read(arena, path, LIST_SIZE_LIMIT, &contents) == 0 ? contents.bytes : "";
}

struct device_place topology_place(struct arena *arena, const char *pci_address)
{
    char name[DEVICE_PCI_ADDRESS_SIZE] = "";
    struct device_place place = {0};

    for (size_t i = 0; pci_address[i] && i < sizeof name - 1; i++)
        name[i] = (char)tolower((unsigned char)pci_address[i]);

    const char *folder = text_join(arena, "/sys/bus/pci/devices/", name, "/");

    /* For a device with no NUMA node, the kernel gives -1 here and lists every CPU as local. */
    if (!is_digit(*read_text(arena, text_join(arena, folder, "numa_node", ""))))
        return place;
    place.numa_node =
        cpus_from_list(read_text(arena, text_join(arena, folder, "local_cpulist", "")));
    place.socket = cpus_from_list(read_text(
        arena, text_format(arena, "/sys/devices/system/cpu/cpu%d/topology/core_siblings_list",
                           cpus_first(&place.numa_node))));
    return place;
}
