/* What the kernel's drivers tell of the processes on the GPUs. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/ps/processes.h"
#include "util/kernel.h"

#define DRM_NODES "/dev/dri/"

enum {
    DEVICE_LIMIT = 128,
    /* HIP 5.2 puts 2 MiB on every visible GPU as it starts, and allocates in steps of 2 MiB. */
    LEAST_BYTES_IN_USE = 4 * 1024 * 1024,
};

/*
 * A process uses a GPU if it has memory or a queue there. An open node or a vram_ file proves
 * nothing: HIP keeps every node open under any mask, and every GPU gets such a file.
 */
bool kernel_shows_use(struct arena *arena, const struct gpu *gpu, int pid)
{
    const char *bytes = file_text(arena, KFD_PROCESSES "/%d/vram_%ld", pid, gpu->kfd_id);

    if (field_number(bytes, "") >= LEAST_BYTES_IN_USE)
        return true;
    for (const char **queue = files_matching(arena, KFD_PROCESSES "/%d/queues/*", pid); *queue;
         queue++)
        if (field_number(file_text(arena, "%s/gpuid", *queue), "") == gpu->kfd_id)
            return true;
    return false;
}

static struct devices devices_new(struct arena *arena)
{
    return (struct devices){0, must_alloc(arena, DEVICE_LIMIT, sizeof(struct record_device))};
}

static void devices_add(struct arena *arena, struct devices *devices, int physical, int64_t address)
{
    const char *text = pci_address_text(arena, address);

    if (!devices->items)
        *devices = devices_new(arena);
    for (int i = 0; i < devices->count; i++)
        if (text_equal(devices->items[i].pci_address, text))
            return;
    if (devices->count < DEVICE_LIMIT)
        devices->items[devices->count++] =
            (struct record_device){.physical = physical, .pci_address = text};
}

/* Fills in `used` from amdkfd, which works even if we may not read the process's descriptors. */
static void ask_amd(struct arena *arena, const struct gpu *gpus, struct client *client)
{
    int pid = client->owner.pid;

    if (in_container() || access(text_format(arena, KFD_PROCESSES "/%d", pid), F_OK) != 0)
        return;
    if (!client->driver)
        client->driver = vendor_find("amd");
    client->used = devices_new(arena);
    for (const struct gpu *gpu = gpus; gpu; gpu = gpu->next)
        if (gpu->kfd_id > 0 && kernel_shows_use(arena, gpu, pid))
            devices_add(arena, &client->used, gpu->physical, gpu->address);
}

/* Fills in `visible`. CUDA opens the node of each GPU that its mask leaves, used or not. */
static void ask_nvidia(struct arena *arena, const struct gpu *gpus, struct client *client)
{
    for (const struct gpu *gpu = gpus; gpu; gpu = gpu->next)
        if (!gpu->vendor->node_map->is_drm && descriptors_find(client->descriptors, gpu->node))
            devices_add(arena, &client->visible, gpu->physical, gpu->address);
}

/*
 * Whether an engine has run for this DRM client: 1, 0, or -1 if the kernel does not count that, as
 * xe before Linux 6.11. Memory is no sign, since listing the devices leaves some on each.
 */
static int has_worked(const char *fdinfo)
{
    int answer = -1;

    for (const char *line = fdinfo; answer < 1 && (line = strstr(line, "\ndrm-")); line++) {
        const char *colon = strchr(line, ':');

        if (colon && (text_after(line, "\ndrm-engine-") || text_after(line, "\ndrm-cycles-")) &&
            !text_after(line, "\ndrm-engine-capacity-"))
            answer = strtoull(colon + 1, NULL, 10) > 0;
    }
    return answer;
}

static bool names_intel_runtime(const char *line, const void *unused)
{
    (void)unused;
    return strstr(line, "/libze_") || strstr(line, "/libigdrcl.so");
}

/* Fills in `used`. A program that only draws has a render node too, but no Level Zero or OpenCL. */
static void ask_intel(struct arena *arena, struct client *client)
{
    int thread = client->owner.thread;

    for (const struct descriptor *each = client->descriptors; each; each = each->next) {
        const char *fdinfo = text_after(each->path, DRM_NODES)
                                 ? file_text(arena, "/proc/%d/fdinfo/%d", thread, each->number)
                                 : "";
        const char *driver = field_text(arena, fdinfo, "drm-driver:");
        const char *address = field_text(arena, fdinfo, "drm-pdev:");

        if (!address || !(text_equal(driver, "i915") || text_equal(driver, "xe")))
            continue;
        if (!client->driver) {
            if (!line_search(arena, text_format(arena, "/proc/%d/maps", thread),
                             names_intel_runtime, NULL))
                return;
            client->driver = vendor_find("intel");
            client->used = devices_new(arena);
        }

        int worked = has_worked(fdinfo);
        if (worked < 0) {
            client->used = (struct devices){0};
            return;
        }
        /* The index is unknown (-1): the process chooses whether cards or tiles are counted. */
        if (worked)
            devices_add(arena, &client->used, -1, pci_address_parse(address));
    }
}

static bool is_control_node(const struct vendor *vendor, const char *path)
{
    if (text_after(path, DRM_NODES))
        return false;
    FOR_EACH (node, vendor->detection.control_nodes)
        if (text_equal(*node, path))
            return true;
    return false;
}

/* The vendor whose nodes are open. Hygon's driver has AMD's nodes too, so Hygon's own node wins. */
static const struct vendor *vendor_of_nodes(const struct descriptor *descriptors)
{
    const struct vendor *found = NULL;

    for (const struct descriptor *each = descriptors; each; each = each->next) {
        FOR_EACH_VENDOR (vendor) {
            bool is_device = vendor->detection.device_nodes && !text_after(each->path, DRM_NODES) &&
                             fnmatch(vendor->detection.device_nodes, each->path, FNM_PATHNAME) == 0;

            if (is_control_node(vendor, each->path) ? !found || !vendor->detection.owns_shared_apis
                                                    : !found && is_device)
                found = vendor;
        }
    }
    return found;
}

void kernel_ask(struct arena *arena, const struct gpu *gpus, struct client *client)
{
    client->driver = vendor_of_nodes(client->descriptors);
    if (!client->descriptors || descriptors_find(client->descriptors, "/dev/kfd"))
        ask_amd(arena, gpus, client);
    else if (client->driver)
        ask_nvidia(arena, gpus, client);
    else
        ask_intel(arena, client);
}

/* HIP opens every node that it can under any mask, so its GPU 2 has the third node that is open. */
static const struct gpu *find_by_index(const struct gpu *gpus, const struct vendor *vendor,
                                       const struct descriptor *descriptors, int physical)
{
    for (const struct gpu *gpu = gpus; gpu && physical >= 0; gpu = gpu->next)
        if (gpu->vendor == vendor && gpu->kfd_id > 0 && descriptors_find(descriptors, gpu->node) &&
            physical-- == 0)
            return gpu;
    return NULL;
}

void kernel_identify(const struct gpu *gpus, const struct vendor *vendor,
                     const struct descriptor *descriptors, struct record_device *device)
{
    int64_t address = device->pci_address ? pci_address_parse(device->pci_address) : -1;
    const struct gpu *indexed = find_by_index(gpus, vendor, descriptors, device->physical);
    const struct gpu *found = address < 0 ? indexed : NULL;
    int matches = 0;

    /* Up to HIP 6.1, every partition of a card has PCI function 0. Then the index decides. */
    for (const struct gpu *gpu = gpus; gpu; gpu = gpu->next) {
        if (gpu->address != address &&
            !(gpu->kfd_id > 0 && (gpu->address & ~(int64_t)PCI_FUNCTION_BITS) == address))
            continue;
        if (matches++ == 0 || gpu == indexed)
            found = gpu;
    }
    if (!found)
        return;

    bool is_guess = matches > 1 && found != indexed;
    device->physical = is_guess ? -1 : found->physical;
    device->pci_address = found->pci_address;
    if (is_guess || (found->has_slices && !device->partition))
        device->partition = SOME_PARTITION;
}
