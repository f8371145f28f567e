/* The devices of one vendor in its runtime's order, and the processes that the driver shows. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"

enum {
    /* 0000:00:02.0, where Intel's processors have their own graphics. */
    BUILT_IN_ADDRESS = 2 << 3,
};

static const char *text_or_null(struct arena *arena, const char *text)
{
    return text && *text ? text_escape(arena, text) : NULL;
}

/* @p identity must be the same in every container of the host. */
static struct inventory_device *add_device(struct arena *arena, struct inventory *inventory,
                                           const char *identity)
{
    struct inventory_device *device = &inventory->devices[inventory->count++];

    device->key = text_join(arena, inventory->vendor->name, "/", identity);
    device->pci_address = pci_address_parse(identity) >= 0 ? identity : NULL;
    return device;
}

int inventory_find(const struct inventory *inventory, const char *pci_address)
{
    for (int physical = 0; physical < inventory->count; physical++) {
        const char *listed = inventory->devices[physical].pci_address;

        if (listed && pci_address_parse(listed) == pci_address_parse(pci_address))
            return physical;
    }
    return -1;
}

static void add_gpu(struct arena *arena, struct inventory *inventory, const struct gpu *gpu)
{
    const char *address = gpu->pci_address;
    struct inventory_device *device = add_device(arena, inventory, address);
    const char *name =
        gpu->kfd_id > 0
            ? field_text(arena, file_text(arena, PCI_DEVICES "%s/product_name", address), "")
            : gpu->model;

    device->gpu = gpu;
    device->name = text_or_null(arena, name);
    inventory->has_slices |= gpu->has_slices;
    /* The first is xe's name for a second tile, and the other i915's. */
    inventory->has_tiles |=
        inventory->vendor->grammar.tiles &&
        *files_matching(arena, PCI_DEVICES "%s/{tile1,drm/card*/gt/gt1}", address);
}

/* Intel's runtime goes by PCI address, and puts the processor's own graphics last. */
static int compare_intel_gpus(const void *one, const void *other)
{
    int64_t first = ((const struct inventory_device *)one)->gpu->address;
    int64_t second = ((const struct inventory_device *)other)->gpu->address;

    if (first == BUILT_IN_ADDRESS || second == BUILT_IN_ADDRESS)
        return (first == BUILT_IN_ADDRESS) - (second == BUILT_IN_ADDRESS);
    return (first > second) - (first < second);
}

static void list_by_kernel(struct arena *arena, struct inventory *inventory)
{
    for (const struct gpu *gpu = gpus_list(arena, inventory->vendor); gpu; gpu = gpu->next)
        if (gpu->physical >= 0 && inventory->count < INVENTORY_LIMIT)
            add_gpu(arena, inventory, gpu);
    if (inventory->vendor->grammar.tiles)
        qsort(inventory->devices, (size_t)inventory->count, sizeof *inventory->devices,
              compare_intel_gpus);
}

/* It completes the kernel's list. WSL has no such list, and there it makes one. */
static void list_by_nvml(struct arena *arena, struct inventory *inventory)
{
    struct nvml_device *found = arena_alloc(arena, INVENTORY_LIMIT * sizeof *found);
    int count = found ? nvml_list(inventory->nvml, found) : 0;
    bool is_listed = inventory->count > 0;

    for (int i = 0; i < count; i++) {
        const char *address = pci_address_text(arena, found[i].address);

        if (!is_listed)
            add_device(arena, inventory, address);

        int physical = inventory_find(inventory, address);
        if (physical < 0)
            continue;
        inventory->devices[physical].nvml_handle = found[i].handle;
        inventory->devices[physical].name = text_or_null(arena, found[i].name);
        inventory->has_slices |= found[i].has_slices;
    }
}

/* /dev/davinci2 comes before /dev/davinci10. */
static int compare_node_names(const void *one, const void *other)
{
    return strverscmp(*(char *const *)one, *(char *const *)other);
}

/* A container keeps the host's names for the nodes that it was given. */
static void list_by_nodes(struct arena *arena, struct inventory *inventory)
{
    const char *pattern = inventory->vendor->detection.device_nodes;
    size_t count = 0;

    if (!pattern || text_after(pattern, "/dev/dri/"))
        return;

    const char **nodes = files_matching(arena, "%s", pattern);
    while (nodes[count])
        count++;
    qsort((void *)nodes, count, sizeof *nodes, compare_node_names);
    for (size_t i = 0; i < count && i < INVENTORY_LIMIT; i++)
        if (access(nodes[i], R_OK | W_OK) == 0)
            add_device(arena, inventory, text_escape(arena, strrchr(nodes[i], '/') + 1));
}

/* For a vendor whose nodes do not say which are its own. A child lists them, and uses none. */
static void list_by_runtime(struct arena *arena, struct inventory *inventory)
{
    const char *order = inventory->vendor->order_variable;
    const struct edit pci_order = {.name = order, .value = "PCI_BUS_ID"};
    const struct probe_request request = {
        .vendor = inventory->vendor,
        .environment = environment_edit(arena, NULL, order ? &pci_order : NULL),
        .describe = true,
        .timeout_ms = PROBE_DEFAULT_TIMEOUT_MS,
    };
    struct probe probe;

    if (probe_runtime(arena, &request, &probe) != 0 || !probe.devices)
        return;
    for (int i = 0; i < probe.answer.count && i < INVENTORY_LIMIT; i++) {
        const struct device *found = &probe.devices[i];
        int64_t address = pci_address_parse(found->pci_address);
        bool is_unique = address >= 0 && inventory_find(inventory, found->pci_address) < 0;
        struct inventory_device *device =
            add_device(arena, inventory,
                       is_unique ? pci_address_text(arena, address) : text_format(arena, "%d", i));

        device->name = text_or_null(arena, found->name);
    }
}

void inventory_read(struct arena *arena, const struct vendor *vendor, struct inventory *inventory)
{
    *inventory = (struct inventory){.vendor = vendor};
    /* NVML comes first, since it has the nodes made if nobody has used the GPUs since the boot. */
    if (vendor == vendor_find("nvidia"))
        inventory->nvml = nvml_start();
    list_by_kernel(arena, inventory);
    if (inventory->nvml)
        list_by_nvml(arena, inventory);
    if (!inventory->count)
        list_by_nodes(arena, inventory);
    if (!inventory->count)
        list_by_runtime(arena, inventory);
}

static void add_process(struct device_use *use, int pid)
{
    if (use->process_count < PROCESS_LIMIT)
        use->pids[use->process_count++] = pid;
}

/* Only compute runtimes open amdkfd, and every user may read its list. */
static void ask_amdkfd(struct arena *arena, const struct inventory_device *device,
                       struct device_use *use)
{
    const char *files = text_join(arena, PCI_DEVICES, device->pci_address, "/mem_info_vram_");

    use->memory_used = field_number(file_text(arena, "%sused", files), "");
    use->memory_total = field_number(file_text(arena, "%stotal", files), "");
    use->is_known = access(KFD_PROCESSES, R_OK) == 0;
    for (const char **folder = files_matching(arena, KFD_PROCESSES "/*"); *folder; folder++) {
        int pid = text_to_index(strrchr(*folder, '/') + 1);

        if (pid > 0 && kernel_shows_use(arena, device->gpu, pid))
            add_process(use, pid);
    }
}

static bool is_on_device(const struct client *client, const struct inventory *inventory,
                         int physical)
{
    for (const struct record_device *used = client->used.items;
         used && used < client->used.items + client->used.count; used++)
        if (physical ==
            (used->pci_address ? inventory_find(inventory, used->pci_address) : used->physical))
            return true;
    return false;
}

/*
 * What `visshim ps` shows: the shim's records, and on Intel what the kernel tells of each process.
 * Only the second can show that a device is free, and only if every process could be read.
 */
static void ask_processes(struct arena *arena, const struct inventory *inventory,
                          struct device_use *uses)
{
    struct process_table processes;
    bool is_complete = process_table_read(arena, &processes) == 0 &&
                       inventory->vendor == vendor_find("intel") &&
                       !process_table_gap(arena, &processes);

    for (int physical = 0; physical < inventory->count; physical++) {
        struct device_use *use = &uses[physical];

        if (use->is_known)
            continue;
        use->is_known = is_complete && inventory->devices[physical].gpu;
        for (const struct client *client = processes.clients; client; client = client->next) {
            if (!text_equal(client->vendor, inventory->vendor->name))
                continue;
            use->is_known &= client->used.count != DEVICES_UNKNOWN;
            if (is_on_device(client, inventory, physical))
                add_process(use, client->owner.pid);
        }
    }
}

struct device_use *inventory_ask(struct arena *arena, const struct inventory *inventory)
{
    struct device_use *uses = arena_alloc(arena, (size_t)(inventory->count + 1) * sizeof *uses);
    bool knows_all = true;

    for (int physical = 0; uses && physical < inventory->count; physical++) {
        const struct inventory_device *device = &inventory->devices[physical];
        struct device_use *use = &uses[physical];

        *use = (struct device_use){.memory_used = -1, .memory_total = -1};
        if (device->nvml_handle)
            nvml_ask(inventory->nvml, device->nvml_handle, use);
        else if (device->gpu && device->gpu->kfd_id > 0)
            ask_amdkfd(arena, device, use);
        if (use->process_count && in_container())
            memset(use->pids, 0, sizeof use->pids);
        knows_all &= use->is_known;
    }
    if (!knows_all)
        ask_processes(arena, inventory, uses);
    return uses;
}

const char *inventory_doubt(struct arena *arena, const struct inventory *inventory)
{
    return text_format(arena,
                       "only holds are known: the %s driver does not tell this user what runs on a "
                       "device, so a program that was started without --gpus may be there",
                       inventory->vendor->name);
}
