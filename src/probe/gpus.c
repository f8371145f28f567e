/* Lists GPUs from the files of their kernel drivers, and finds the CPUs near each. */
#include "probe/gpus.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/mask/mask.h"
#include "probe/file.h"

struct gpu_list {
    struct gpu **end;
    const struct vendor *vendor;
    int count; /* The GPUs of `vendor` so far that have a physical index. */
};

int64_t pci_address_parse(const char *text)
{
    static const int shifts[] = {16, 8, 3, 0};
    static const char separators[] = "::.";
    int64_t address = 0;

    for (size_t i = 0; i < LENGTH(shifts); i++) {
        char *end;
        unsigned long field = strtoul(text, &end, 16);

        if (end == text || field > UINT32_MAX || (separators[i] && *end != separators[i]))
            return -1;
        address |= (int64_t)field << shifts[i];
        text = end + 1;
    }
    return address;
}

const char *pci_address_text(struct arena *arena, int64_t address)
{
    return text_format(arena, "%04x:%02x:%02x.%x", (unsigned)(address >> 16),
                       (unsigned)(address >> 8 & 0xff), (unsigned)(address >> 3 & 0x1f),
                       (unsigned)(address & PCI_FUNCTION_BITS));
}

bool device_node_is_replaced(const char *path)
{
    struct stat node;
    struct stat null;

    return stat(path, &node) == 0 && stat("/dev/null", &null) == 0 && S_ISCHR(node.st_mode) &&
           node.st_rdev == null.st_rdev;
}

/* Appends @p gpu, whose node is @p name (`nvidia0`). The caller fills in the driver's fields. */
static void append_gpu(struct arena *arena, struct gpu_list *list, const char *name, struct gpu gpu)
{
    const struct node_map *map = list->vendor->node_map;

    gpu.vendor = list->vendor;
    gpu.pci_address = pci_address_text(arena, gpu.address);
    gpu.node = text_join(arena, map->directory, "/", name);
    gpu.can_open = access(gpu.node, R_OK | W_OK) == 0;

    /* A runtime gives a hidden GPU no index. On AMD, a GPU with EACCES still keeps its index. */
    bool is_hidden = gpu.can_open ? device_node_is_replaced(gpu.node)
                                  : errno != EACCES || !map->bad_node_hides_all;
    gpu.physical = is_hidden ? -1 : list->count++;
    if ((*list->end = arena_alloc(arena, sizeof gpu))) {
        **list->end = gpu;
        list->end = &(*list->end)->next;
    }
}

/* Lists AMD's GPUs. amdkfd's topology has a numbered folder for each CPU and each GPU. */
static void read_topology(struct arena *arena, struct gpu_list *list, const struct node_map *map)
{
    for (int i = 0; i < MASK_ENTRY_LIMIT; i++) {
        const char *properties = file_text(arena, "%s/%d/properties", map->place, i);

        if (!*properties && errno == ENOENT)
            return;

        /* Skips a CPU, which has no minor, and a GPU that the cgroup makes unreadable. */
        long minor = field_number(properties, map->minor_key);
        long location = field_number(properties, "location_id ");
        long domain = field_number(properties, "domain ");

        if (minor > 0 && location >= 0)
            append_gpu(
                arena, list, text_format(arena, "%s%ld", map->stem, minor),
                (struct gpu){
                    .address = (domain > 0 ? (int64_t)domain << 16 : 0) | location,
                    .kfd_id = field_number(file_text(arena, "%s/%d/gpu_id", map->place, i), ""),
                });
    }
}

/*
 * Adds the GPU whose PCI address is one component of @p path. For Intel, the path ends in the name
 * of the device node. For NVIDIA, it is a file in /proc that gives the node's minor number.
 */
static void read_gpu_path(struct arena *arena, struct gpu_list *list, const char *path)
{
    const struct node_map *map = list->vendor->node_map;
    struct gpu gpu = {.address = -1, .kfd_id = -1};

    for (const char *part = path; gpu.address < 0 && (part = strchr(part, '/')); part++)
        gpu.address = pci_address_parse(part + 1);
    if (map->source == NODES_IN_NAMES) {
        append_gpu(arena, list, strrchr(path, '/') + 1, gpu);
        return;
    }

    const char *information = file_text(arena, "%s", path);
    long minor = field_number(information, map->minor_key);

    gpu.model = field_text(arena, information, "Model:");
    gpu.has_slices =
        *files_matching(arena, "/proc/driver/nvidia/capabilities/gpu%ld/mig/gi*", minor);
    if (minor >= 0)
        append_gpu(arena, list, text_format(arena, "%s%ld", map->stem, minor), gpu);
}

struct gpu *gpus_list(struct arena *arena, const struct vendor *vendor)
{
    struct gpu *gpus = NULL;
    struct gpu_list list = {.end = &gpus};

    FOR_EACH_VENDOR (each) {
        const struct node_map *map = each->node_map;

        if (!map || (vendor && each != vendor))
            continue;
        list = (struct gpu_list){list.end, each, 0};
        if (map->source == NODES_IN_TOPOLOGY)
            read_topology(arena, &list, map);
        else
            for (const char **path = files_matching(arena, "%s", map->place); *path; path++)
                read_gpu_path(arena, &list, *path);
    }
    return gpus;
}

struct device_place topology_place(struct arena *arena, const char *pci_address)
{
    const char *name = pci_address_text(arena, pci_address_parse(pci_address));
    struct device_place place = {0};

    /* For a device with no NUMA node, the kernel gives -1 here and lists every CPU as local. */
    if (!is_digit(*file_text(arena, PCI_DEVICES "%s/numa_node", name)))
        return place;
    place.numa_node = cpus_from_list(file_text(arena, PCI_DEVICES "%s/local_cpulist", name));
    place.socket =
        cpus_from_list(file_text(arena, "/sys/devices/system/cpu/cpu%d/topology/core_siblings_list",
                                 cpus_first(&place.numa_node)));
    return place;
}

struct cpus topology_own_cpus(void)
{
    struct cpus cpus = {0};

    sched_getaffinity(0, sizeof cpus.words, (cpu_set_t *)cpus.words);
    return cpus;
}
