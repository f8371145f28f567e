/* The devices of one vendor in its runtime's order, and the processes that the driver shows. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"

enum {
    /* 0000:00:02.0, where Intel's processors have their own graphics. */
    BUILT_IN_ADDRESS = 2 << 3,
    NVML_NO_PERMISSION = 4,
    NVML_FUNCTION_NOT_FOUND = 13,
};

/* NVIDIA's management library makes no context on a device. This is nvmlPciInfo_t of nvml.h. */
struct nvml_pci {
    char old_bus_id[16];
    unsigned numbers[5];
    char bus_id[32];
};

/* nvmlMemory_t */
struct nvml_bytes {
    unsigned long long total, free, used;
};

/* nvmlProcessInfo_v2_t */
struct nvml_process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

/* Calls NVML's function @p name, whose parameters have the @p types, if the library has it. */
#define NVML_CALL(nvml, name, types, ...) \
    (dlsym(nvml, name) ? ((int(*) types)dlsym(nvml, name))(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

static const char *text_or_null(struct arena *arena, const char *text)
{
    return text && *text ? text_escape(arena, text) : NULL;
}

/* Appends a device. @p identity, such as a PCI address, must be the same in every container. */
static struct inventory_device *add_device(struct arena *arena, struct inventory *inventory,
                                           const char *identity)
{
    struct inventory_device *device = &inventory->devices[inventory->count++];

    *device = (struct inventory_device){
        .key = text_join(arena, inventory->vendor->name, "/", identity),
        .pci_address = pci_address_parse(identity) >= 0 ? identity : NULL,
    };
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
    /* A second tile is `tile1` under the xe driver, and `gt1` under i915. */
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

/* Replaces the list of devices with the one in /sys and /proc. */
static void list_by_kernel(struct arena *arena, struct inventory *inventory)
{
    inventory->count = 0;
    inventory->has_slices = false;
    for (const struct gpu *gpu = gpus_list(arena, inventory->vendor); gpu; gpu = gpu->next)
        if (gpu->physical >= 0 && inventory->count < INVENTORY_LIMIT)
            add_gpu(arena, inventory, gpu);
    if (inventory->vendor->grammar.tiles)
        qsort(inventory->devices, (size_t)inventory->count, sizeof *inventory->devices,
              compare_intel_gpus);
}

/* Adds NVML's details to the list, or makes the list on WSL, which has none. False on an error. */
static bool list_by_nvml(struct arena *arena, struct inventory *inventory)
{
    void *nvml = inventory->nvml;
    bool is_listed = inventory->count > 0;
    unsigned count;

    if (NVML_CALL(nvml, "nvmlDeviceGetCount_v2", (unsigned *), &count) != 0)
        return false;
    for (unsigned index = 0; index < count && index < INVENTORY_LIMIT; index++) {
        struct nvml_pci pci = {0};
        char name[96] = "";
        unsigned mig_mode = 0;
        unsigned pending_mode;
        void *handle = NULL;
        int error =
            NVML_CALL(nvml, "nvmlDeviceGetHandleByIndex_v2", (unsigned, void **), index, &handle);

        /* CUDA skips a denied device too. After any other error, CUDA's numbers are not known. */
        if (error == NVML_NO_PERMISSION)
            continue;
        if (error ||
            NVML_CALL(nvml, "nvmlDeviceGetPciInfo_v3", (void *, struct nvml_pci *), handle, &pci))
            return false;
        if (!is_listed)
            add_device(arena, inventory, pci_address_text(arena, pci_address_parse(pci.bus_id)));

        int physical = inventory_find(inventory, pci.bus_id);
        if (physical < 0)
            continue;
        (void)NVML_CALL(nvml, "nvmlDeviceGetMigMode", (void *, unsigned *, unsigned *), handle,
                        &mig_mode, &pending_mode);
        (void)NVML_CALL(nvml, "nvmlDeviceGetName", (void *, char *, unsigned), handle, name,
                        sizeof name);
        inventory->devices[physical].nvml_handle = handle;
        inventory->devices[physical].name = text_or_null(arena, name);
        inventory->has_slices |= mig_mode != 0;
    }
    return true;
}

/* /dev/davinci2 comes before /dev/davinci10. */
static int compare_node_names(const void *one, const void *other)
{
    return strverscmp(*(char *const *)one, *(char *const *)other);
}

/* Lists the nodes, such as davinci2. Their names are the same on the host and in a container. */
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

/* The last resort: a child process asks the runtime to list its devices, and uses none. */
static void list_by_runtime(struct arena *arena, struct inventory *inventory)
{
    const char *order = inventory->vendor->order_variable;
    const struct probe_request request = {
        .vendor = inventory->vendor,
        .environment = order ? environment_with(arena, NULL, order, "PCI_BUS_ID") : NULL,
        .describe = true,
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

struct inventory inventory_open(struct arena *arena, const struct vendor *vendor)
{
    struct inventory inventory = {
        vendor, .devices = must_alloc(arena, INVENTORY_LIMIT, sizeof *inventory.devices)};
    void *nvml = vendor->nvml_library ? dlopen(vendor->nvml_library, RTLD_LAZY) : NULL;

    /* Start NVML first: it creates the device nodes if nobody has used the GPUs since boot. */
    if (nvml && NVML_CALL(nvml, "nvmlInit_v2", (void), ) == 0)
        inventory.nvml = nvml;
    list_by_kernel(arena, &inventory);
    if (inventory.nvml && !list_by_nvml(arena, &inventory))
        list_by_kernel(arena, &inventory);
    if (!inventory.count)
        list_by_nodes(arena, &inventory);
    if (!inventory.count)
        list_by_runtime(arena, &inventory);
    return inventory;
}

void inventory_close(const struct inventory *inventory)
{
    if (inventory->nvml)
        (void)NVML_CALL(inventory->nvml, "nvmlShutdown", (void), );
}

static void add_process(struct device_use *use, int pid)
{
    if (use->process_count < PROCESS_LIMIT)
        use->pids[use->process_count++] = pid;
}

static void ask_nvml(void *nvml, void *handle, struct device_use *use)
{
    /* Some releases of nvml.h have a larger entry, so half of the array is spare. */
    struct nvml_process processes[2 * PROCESS_LIMIT];
    unsigned count = PROCESS_LIMIT;
    struct nvml_bytes bytes;

    /* This leaves out a display server, which is on NVML's list of graphics processes. */
    use->is_known =
        NVML_CALL(nvml, "nvmlDeviceGetComputeRunningProcesses_v3",
                  (void *, unsigned *, struct nvml_process *), handle, &count, processes) == 0;
    for (unsigned i = 0; use->is_known && i < count; i++)
        add_process(use, (int)processes[i].pid);
    if (NVML_CALL(nvml, "nvmlDeviceGetMemoryInfo", (void *, struct nvml_bytes *), handle, &bytes) ==
        0) {
        use->memory_used = (long)bytes.used;
        use->memory_total = (long)bytes.total;
    }
}

/* Finds the processes on @p gpu. Only compute runtimes open amdkfd, and any user may list them. */
static void ask_amdkfd(struct arena *arena, const struct gpu *gpu, struct device_use *use)
{
    const char *files = text_join(arena, PCI_DEVICES, gpu->pci_address, "/mem_info_vram_");

    use->memory_used = field_number(file_text(arena, "%sused", files), "");
    use->memory_total = field_number(file_text(arena, "%stotal", files), "");
    use->is_known = access(KFD_PROCESSES, R_OK) == 0;
    for (const char **folder = files_matching(arena, KFD_PROCESSES "/*"); *folder; folder++) {
        int pid = text_to_index(strrchr(*folder, '/') + 1);

        if (pid > 0 && kernel_shows_use(arena, gpu, pid))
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
 * Finds the processes as `visshim ps` does: from the shim's records and, on Intel, from fdinfo.
 * Only fdinfo can prove that a device is free, and only if every process could be read.
 */
static void ask_processes(struct arena *arena, const struct inventory *inventory)
{
    const struct node_map *map = inventory->vendor->node_map;
    struct process_table processes;
    bool is_complete = process_table_read(arena, &processes) == 0 && map && map->use_is_in_fdinfo &&
                       !process_table_gap(arena, &processes);

    for (int physical = 0; physical < inventory->count; physical++) {
        struct device_use *use = &inventory->devices[physical].use;

        if (use->is_known)
            continue;
        use->is_known = is_complete && inventory->devices[physical].gpu;
        for (const struct client *client = processes.clients; client; client = client->next) {
            if (!text_equal(client->vendor, inventory->vendor->name))
                continue;
            use->is_known &= client->used.items != NULL;
            if (is_on_device(client, inventory, physical))
                add_process(use, client->owner.pid);
        }
    }
}

static bool all_are_known(const struct inventory *inventory)
{
    for (int physical = 0; physical < inventory->count; physical++)
        if (!inventory->devices[physical].use.is_known)
            return false;
    return true;
}

bool inventory_ask(struct arena *arena, const struct inventory *inventory)
{
    for (int physical = 0; physical < inventory->count; physical++) {
        struct inventory_device *device = &inventory->devices[physical];
        struct device_use *use = &device->use;

        *use = (struct device_use){.memory_used = -1, .memory_total = -1};
        if (device->nvml_handle)
            ask_nvml(inventory->nvml, device->nvml_handle, use);
        else if (device->gpu && device->gpu->kfd_id > 0)
            ask_amdkfd(arena, device->gpu, use);
        if (use->process_count && in_container())
            memset(use->pids, 0, sizeof use->pids);
    }
    if (!all_are_known(inventory))
        ask_processes(arena, inventory);
    return all_are_known(inventory);
}

const char *unknown_use_warning(struct arena *arena, const struct vendor *vendor)
{
    return text_format(
        arena,
        "only holds are known, which are the jobs that were started with --gpus. The %s driver "
        "does not show this user what else runs on a device; check with %s",
        vendor->name, vendor->management_tool ? vendor->management_tool : "the vendor's tool");
}
