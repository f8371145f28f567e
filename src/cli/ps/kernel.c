#include "cli/ps/kernel.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/ps/fields.h"
#include "util/line_search.h"
#include "util/text.h"

#define KFD "/sys/class/kfd/kfd"
#define DRM_NODES "/dev/dri/"

enum {
    DEVICE_LIMIT = 128,
};

static const struct devices unknown = {DEVICES_UNKNOWN, NULL};

static struct gpu **add_gpu(struct arena *arena, struct gpu **end, struct gpu gpu)
{
    if (!(*end = arena_alloc(arena, sizeof gpu)))
        return end;
    **end = gpu;
    return &(*end)->next;
}

/* The processors are nodes too, with the id 0. A GPU that a cgroup hides cannot be read. */
static struct gpu **add_amd_gpus(struct arena *arena, struct gpu **end)
{
    const char *folder;

    for (int node = 0, physical = 0;
         access(folder = text_format(arena, KFD "/topology/nodes/%d/", node), F_OK) == 0; node++) {
        long id =
            fields_number(arena, fields_read(arena, text_join(arena, folder, "gpu_id", "")), "");
        const char *properties = fields_read(arena, text_join(arena, folder, "properties", ""));
        long place = fields_number(arena, properties, "location_id ");
        long domain = fields_number(arena, properties, "domain ");

        if (id <= 0 || place < 0)
            continue;

        struct record_device device = {
            .physical = physical++,
            .pci_address = text_format(arena, "%04lx:%02lx:%02lx.%lx", domain > 0 ? domain : 0,
                                       place >> 8 & 0xff, place >> 3 & 0x1f, place & 7),
        };
        end = add_gpu(arena, end, (struct gpu){"amd", device, id, NULL});
    }
    return end;
}

static void add_nvidia_gpus(struct arena *arena, struct gpu **end)
{
    glob_t found;

    if (glob("/proc/driver/nvidia/gpus/*", 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i];
        const char *information = fields_read(arena, text_join(arena, folder, "/information", ""));
        struct record_device device = {.physical = (int)i,
                                       .pci_address = text_escape(arena, strrchr(folder, '/') + 1)};

        end = add_gpu(arena, end,
                      (struct gpu){"nvidia", device,
                                   fields_number(arena, information, "Device Minor:"), NULL});
    }
    globfree(&found);
}

struct gpu *kernel_gpus(struct arena *arena)
{
    struct gpu *gpus = NULL;

    add_nvidia_gpus(arena, add_amd_gpus(arena, &gpus));
    return gpus;
}

bool kernel_shares_pids(void)
{
    const ino_t first_namespace = 0xeffffffc;
    struct stat ours;

    return stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino == first_namespace;
}

static struct devices devices_new(struct arena *arena)
{
    return (struct devices){0, arena_alloc(arena, DEVICE_LIMIT * sizeof(struct record_device))};
}

static void devices_add(struct devices *devices, struct record_device device)
{
    if (devices->items && devices->count < DEVICE_LIMIT)
        devices->items[devices->count++] = device;
}

static bool has_queue(struct arena *arena, const glob_t *queues, long id)
{
    for (size_t i = 0; i < queues->gl_pathc; i++)
        if (fields_number(arena, fields_read(arena, queues->gl_pathv[i]), "") == id)
            return true;
    return false;
}

/* HIP keeps every node open under any mask, and each GPU has a vram_ file: only bytes count. */
static struct devices used_on_amd(struct arena *arena, const struct gpu *gpus, int pid)
{
    const char *folder = text_format(arena, KFD "/proc/%d", pid);
    glob_t queues = {0};

    if (access(folder, F_OK) != 0)
        return unknown;

    struct devices used = devices_new(arena);
    glob(text_join(arena, folder, "/queues/*/gpuid", ""), 0, NULL, &queues);
    for (; gpus && text_equal(gpus->vendor, "amd"); gpus = gpus->next) {
        const char *bytes =
            fields_read(arena, text_format(arena, "%s/vram_%ld", folder, gpus->key));

        if (fields_number(arena, bytes, "") > 0 || has_queue(arena, &queues, gpus->key))
            devices_add(&used, gpus->device);
    }
    globfree(&queues);
    return used;
}

static struct devices visible_on_nvidia(struct arena *arena, const struct gpu *gpus,
                                        const struct descriptor *descriptors)
{
    struct devices visible = devices_new(arena);

    for (; gpus; gpus = gpus->next)
        if (text_equal(gpus->vendor, "nvidia") &&
            descriptors_find(descriptors, text_format(arena, "/dev/nvidia%ld", gpus->key)))
            devices_add(&visible, gpus->device);
    return visible.count ? visible : unknown;
}

static bool has_memory(const char *information)
{
    for (const char *line = information; (line = strstr(line, "\ndrm-total-")); line++) {
        const char *colon = strchr(line, ':');

        if (colon && !text_after(line, "\ndrm-total-cycles") && strtol(colon + 1, NULL, 10) > 0)
            return true;
    }
    return false;
}

static bool lists(const struct devices *devices, const char *pci_address)
{
    for (int i = 0; i < devices->count; i++)
        if (text_equal(devices->items[i].pci_address, pci_address))
            return true;
    return false;
}

static bool contains(const char *line, const void *part)
{
    return strstr(line, part) != NULL;
}

/* Every program that draws has a render node open. Only one with Level Zero computes on it. */
static struct devices used_on_intel(struct arena *arena, int pid,
                                    const struct descriptor *descriptors)
{
    struct devices used = unknown;

    for (const struct descriptor *each = descriptors; each; each = each->next) {
        if (!text_after(each->path, DRM_NODES))
            continue;

        const char *information =
            fields_read(arena, text_format(arena, "/proc/%d/fdinfo/%d", pid, each->number));
        const char *driver = fields_text(arena, information, "drm-driver:");
        const char *address = fields_text(arena, information, "drm-pdev:");
        if (!address || !(text_equal(driver, "i915") || text_equal(driver, "xe")))
            continue;
        if (!used.items &&
            !line_search(arena, text_format(arena, "/proc/%d/maps", pid), contains, "/libze_"))
            break;
        if (!used.items)
            used = devices_new(arena);
        address = text_escape(arena, address);
        if (has_memory(information) && !lists(&used, address))
            devices_add(&used, (struct record_device){.physical = -1, .pci_address = address});
    }
    return used;
}

static bool is_node_of(const struct vendor *vendor, const char *path)
{
    if (text_after(path, DRM_NODES))
        return false;
    FOR_EACH (node, vendor->control_nodes)
        if (text_equal(*node, path))
            return true;
    return false;
}

/* A vendor whose driver derives from another's has that one's nodes too. */
static const struct vendor *vendor_of_nodes(const struct descriptor *descriptors)
{
    const struct vendor *found = NULL;

    for (const struct descriptor *each = descriptors; each; each = each->next) {
        FOR_EACH_VENDOR (vendor) {
            bool is_device = vendor->device_nodes && !text_after(each->path, DRM_NODES) &&
                             fnmatch(vendor->device_nodes, each->path, FNM_PATHNAME) == 0;

            if (is_node_of(vendor, each->path) ? !found || !vendor->owns_shared_apis
                                               : !found && is_device)
                found = vendor;
        }
    }
    return found;
}

struct kernel_answer kernel_ask(struct arena *arena, const struct gpu *gpus, int pid,
                                const struct descriptor *descriptors)
{
    const struct vendor *vendor = vendor_of_nodes(descriptors);
    struct kernel_answer answer = {vendor ? vendor->name : NULL, unknown, unknown};
    bool has_amd = gpus && text_equal(gpus->vendor, "amd");

    if (has_amd && (!descriptors || descriptors_find(descriptors, "/dev/kfd"))) {
        answer.used = used_on_amd(arena, gpus, pid);
        if (!vendor && answer.used.items)
            answer.vendor = "amd";
    } else if (text_equal(answer.vendor, "nvidia")) {
        answer.visible = visible_on_nvidia(arena, gpus, descriptors);
    } else if (!vendor) {
        answer.used = used_on_intel(arena, pid, descriptors);
        answer.vendor = answer.used.items ? "intel" : NULL;
    }
    return answer;
}
