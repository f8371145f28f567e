/* --isolate: the kernel hides the devices that the mask hides. */
#include <string.h>

#include "cli/run/run.h"
#include "probe/detect.h"
#include "probe/gpus.h"

/* The devices under no mask, by physical index. */
struct all_devices {
    int count;
    const struct device *devices;
    const char *nodes[MASK_ENTRY_LIMIT + 1]; /**< NULL for a device whose node is not known. */
};

struct isolation {
    struct arena *arena;
    const struct vendor *vendor;
    struct launch_request request; /**< The request that `launch` was made from. */
    struct launch *launch;
    struct prediction job; /**< What the command would see without isolation. */
    struct all_devices outside;
    struct all_devices inside;
    /** The job's devices. renumber_mask() changes their indices to those in the namespace. */
    struct mask_entry entries[MASK_ENTRY_LIMIT];
    /* The device nodes of the job's devices. Ends with NULL. */
    const char *kept[MASK_ENTRY_LIMIT + 1];
};

static const char *supported_vendors(struct arena *arena)
{
    const char *names = "";

    FOR_EACH_VENDOR (vendor)
        if (vendor->node_map)
            names = text_append(arena, names, ", ", vendor->name);
    return names;
}

static const char *choose_vendor(struct isolation *isolation)
{
    struct arena *arena = isolation->arena;
    char *const *environment = isolation->launch->environment;
    struct settings settings = settings_read(arena, environment, NULL);
    bool has_device_flag = edits_find(isolation->request.settings, "VISSHIM_DEVICE");

    if (settings.device == DEVICE_RANK || (settings.lacks_rank && has_device_flag))
        return "ranks in separate namespaces cannot share memory, so --device rank does not go "
               "with it. On one node, isolate the whole job: visshim run --isolate -- mpirun "
               "visshim run --device rank -- COMMAND";

    struct detection detection = detect_vendor(arena, environment);
    const struct vendor *vendor = isolation->vendor = detection.vendor;

    if (detection.basis < DETECTED_NODES)
        return "this machine shows no accelerator";
    if (detection.rivals)
        return "this machine has the devices of several vendors; name one with --vendor";
    if (!vendor->node_map)
        return text_format(arena, "the nodes of %s are not known; it works for %s", vendor->name,
                           supported_vendors(arena));
    if (vendor_is_multiplexed(vendor, environment, &this_machine))
        return "a daemon (MPS) opens the devices for its clients; give that daemon the mask";
    return NULL;
}

/*
 * The device node of @p device, or NULL if we can open none. Each partition of a card has its own
 * node, so one that is not yet @p taken is preferred. The tiles of a card share one node.
 */
static const char *find_node(const struct gpu *gpus, const struct device *device,
                             const char *const *taken)
{
    int64_t address = pci_address_parse(device->pci_address);
    const char *node = NULL;

    for (const struct gpu *gpu = gpus; gpu && address >= 0; gpu = gpu->next) {
        /* Ignore the PCI function on AMD: HIP may report function 0 for every partition. */
        int64_t ignored =
            gpu->vendor->node_map->source == NODES_IN_TOPOLOGY ? PCI_FUNCTION_BITS : 0;

        if (gpu->can_open && (gpu->address | ignored) == (address | ignored) &&
            (!node || paths_include(taken, node)))
            node = gpu->node;
    }
    return node;
}

/* Asks the runtime with no mask. A variable such as CUDA_DEVICE_ORDER stays as the job has it. */
static struct obstacle list_all(const struct isolation *isolation, struct all_devices *listing)
{
    struct arena *arena = isolation->arena;
    char **unmasked = environment_without_masks(arena, isolation->job.view, isolation->vendor);
    struct probe_request request = {isolation->vendor,
                                    environment_with(arena, unmasked, "VISSHIM_MODE", "off"),
                                    .describe = true};
    struct prediction all;
    struct obstacle obstacle = launch_predict(arena, request, &all);

    if (obstacle.status)
        return obstacle;

    const struct gpu *gpus = gpus_list(arena, isolation->vendor);
    listing->count = all.probe.answer.count;
    listing->devices = all.probe.devices;
    for (int i = 0; i < listing->count; i++)
        listing->nodes[i] = find_node(gpus, &listing->devices[i], listing->nodes);
    return obstacle;
}

/*
 * The physical index of the job's device @p logical, found by its PCI address; or -1. Tiles and
 * partitions share an address, so among those the UUID decides, and then the index in the mask.
 */
static int find_physical(const struct isolation *isolation, int logical)
{
    const struct device *device = prediction_device(&isolation->job, logical);
    const struct all_devices *all = &isolation->outside;
    int named = mask_to_physical(&isolation->job.plan.layers.devices, logical);
    int best = -1;
    int best_score = 0;

    for (int physical = 0; physical < all->count; physical++) {
        const struct device *candidate = &all->devices[physical];
        int score = 1 + (physical == named) + 2 * text_equal(device->uuid, candidate->uuid);

        if (text_equal(device->pci_address, candidate->pci_address) && score > best_score) {
            best = physical;
            best_score = score;
        }
    }
    return best;
}

static uint32_t tiles_of(const struct mask *mask, int physical)
{
    int logical = mask->limits ? mask_to_logical(mask, physical) : -1;

    return logical < 0 ? 0 : mask->entries[logical].tiles;
}

static const char *choose_nodes(struct isolation *isolation)
{
    struct arena *arena = isolation->arena;
    const struct all_devices *all = &isolation->outside;
    int count = isolation->job.numbering.count;

    if (all->count == 0)
        return text_format(arena, "the %s runtime shows no device; visshim doctor says why",
                           isolation->vendor->name);
    for (int physical = 0; physical < all->count; physical++) {
        if (!all->nodes[physical])
            return text_format(arena, "%s names no node for device %d, at PCI address \"%s\"",
                               isolation->vendor->node_map->place, physical,
                               all->devices[physical].pci_address);
    }
    for (int logical = 0; logical < count; logical++) {
        int physical = find_physical(isolation, logical);

        if (text_after(prediction_device(&isolation->job, logical)->uuid, "MIG-"))
            return "the slices of a MIG device share one node; use a container or a cgroup";
        if (physical < 0)
            return text_format(arena, "the job's device %d is not shown without the mask", logical);
        isolation->entries[logical] = (struct mask_entry){
            .index = physical, .tiles = tiles_of(&isolation->job.plan.layers.devices, physical)};
        isolation->kept[logical] = all->nodes[physical];
    }
    return NULL;
}

/*
 * The device nodes to hide, or NULL if there are none. They come from the kernel's list, since
 * Vulkan may use a GPU that the runtime does not show.
 */
static const char **find_hidden(const struct isolation *isolation)
{
    struct arena *arena = isolation->arena;
    const struct node_map *map = isolation->vendor->node_map;
    const struct gpu *gpus = gpus_list(arena, isolation->vendor);
    size_t count = 0;

    for (const struct gpu *gpu = gpus; gpu; gpu = gpu->next)
        count++;

    const char **hidden = must_alloc(arena, 2 * count + 1, sizeof *hidden);
    const char **end = hidden;
    for (const struct gpu *gpu = gpus; gpu; gpu = gpu->next) {
        if (paths_include(isolation->kept, gpu->node) || !gpu->can_open || gpu->physical < 0)
            continue;

        const char *card = *files_matching(arena, PCI_DEVICES "%s/drm/card*", gpu->pci_address);
        *end++ = gpu->node;
        if (card && map->is_drm)
            *end++ = text_join(arena, map->directory, strrchr(card, '/'), "");
    }
    return *hidden ? hidden : NULL;
}

/* The index of @p physical in the namespace. Found by its node, since CUDA may reorder by speed. */
static int index_inside(const struct isolation *isolation, int physical)
{
    const char *node = isolation->outside.nodes[physical];
    int earlier_tiles = 0;

    for (int i = 0; i < physical; i++)
        earlier_tiles += text_equal(isolation->outside.nodes[i], node);
    for (int i = 0; i < isolation->inside.count; i++)
        if (text_equal(isolation->inside.nodes[i], node) && earlier_tiles-- == 0)
            return i;
    return -1;
}

static const char *renumber_mask(struct isolation *isolation)
{
    struct arena *arena = isolation->arena;
    const struct all_devices *inside = &isolation->inside;
    struct launch *launch = isolation->launch;
    struct mask devices = {
        .limits = true, .count = isolation->job.numbering.count, .entries = isolation->entries};

    for (int i = 0; i < inside->count; i++)
        if (!paths_include(isolation->kept, inside->nodes[i]))
            return text_format(arena, "the runtime still shows %s, which is not the job's",
                               inside->devices[i].pci_address);
    for (int logical = 0; logical < devices.count; logical++) {
        struct mask_entry *entry = &isolation->entries[logical];

        if ((entry->index = index_inside(isolation, entry->index)) < 0)
            return text_format(arena, "the runtime no longer shows %s, which is the job's",
                               prediction_device(&isolation->job, logical)->pci_address);
    }
    /* With no device left, or no mask, there is nothing to renumber. */
    if (devices.count == 0 || !isolation->job.plan.layers.devices.limits)
        return NULL;

    struct launch_request request = isolation->request;

    request.environment = launch->environment;
    request.machine = &this_machine;
    request.vendor = isolation->vendor;
    request.chosen = &devices;
    return launch_make(arena, &request, launch) < 0 ? "out of memory" : NULL;
}

static struct obstacle verify(const struct isolation *isolation)
{
    const struct prediction *before = &isolation->job;
    struct prediction after;
    struct obstacle obstacle = launch_predict(
        isolation->arena,
        (struct probe_request){isolation->vendor, isolation->launch->environment, .describe = true},
        &after);
    bool same = after.numbering.count == before->numbering.count;

    if (obstacle.status)
        return obstacle;
    for (int logical = 0; same && logical < after.numbering.count; logical++)
        same = text_equal(prediction_device(before, logical)->pci_address,
                          prediction_device(&after, logical)->pci_address);
    return obstacle_trouble(same ? NULL : "the renumbered mask does not give the job's devices");
}

static struct obstacle move_inside(struct isolation *isolation, const char *const *hidden)
{
    struct obstacle obstacle =
        obstacle_trouble(namespace_hide(isolation->arena, isolation->vendor->node_map, hidden));

    if (!obstacle.status)
        obstacle = list_all(isolation, &isolation->inside);
    if (!obstacle.status)
        obstacle = obstacle_trouble(renumber_mask(isolation));
    if (!obstacle.status)
        obstacle = verify(isolation);
    /* The runtime and the mask worked outside the namespace, so the fault is in the isolation. */
    if (obstacle.status)
        obstacle.status = STATUS_LAUNCH_TROUBLE;
    return obstacle;
}

int isolate_launch(const struct invocation *invocation, const struct launch_request *request,
                   struct launch *launch)
{
    struct arena *arena = invocation->arena;
    struct isolation isolation = {.arena = arena, .request = *request, .launch = launch};
    struct obstacle obstacle = obstacle_trouble(choose_vendor(&isolation));

    /* Probe before isolating: NVIDIA's setuid helper cannot create nodes in a user namespace. */
    if (!obstacle.status)
        obstacle = launch_predict(
            arena, (struct probe_request){isolation.vendor, launch->environment, .describe = true},
            &isolation.job);
    if (!obstacle.status)
        obstacle = list_all(&isolation, &isolation.outside);
    if (!obstacle.status)
        obstacle = obstacle_trouble(choose_nodes(&isolation));

    const char *const *hidden = obstacle.status ? NULL : find_hidden(&isolation);
    if (hidden) {
        /* Report the old mask's findings now, since the shim will see only the renumbered mask. */
        launch_report(arena, launch, isolation.job.numbering.findings);
        obstacle = move_inside(&isolation, hidden);
    }
    if (!obstacle.status && arena_status(arena) < 0)
        obstacle = obstacle_trouble("out of memory");
    if (obstacle.status) {
        launch_report(arena, launch, obstacle.findings);
        command_fail(invocation, "cannot isolate: %s", obstacle.reason);
    }
    return obstacle.status;
}
