/* --isolate: the kernel hides the devices that the mask hides. */
#include <string.h>
#include <unistd.h>

#include "cli/run/namespace.h"
#include "cli/run/renumber.h"
#include "cli/run/run.h"
#include "probe/detect.h"
#include "probe/device_nodes.h"
#include "probe/prediction.h"

/* The devices under no mask, by physical index. */
struct listing {
    int count;
    const struct device *devices;
    const char **nodes;
};

struct isolation {
    struct arena *arena;
    const struct vendor *vendor;
    struct launch *launch;
    struct prediction job; /**< What the command would see outside. */
    struct listing outside;
    struct listing inside;
    struct mask_entry
        *entries; /**< The job's devices, in the numbers of outside and then inside. */
    struct path_list *kept;
};

static struct obstacle trouble(const char *reason)
{
    return (struct obstacle){.status = reason ? STATUS_LAUNCH_TROUBLE : 0, .reason = reason};
}

static const char *supported_vendors(struct arena *arena)
{
    const char *names = NULL;

    FOR_EACH_VENDOR (vendor)
        if (vendor->node_map)
            names = names ? text_join(arena, names, ", ", vendor->name) : vendor->name;
    return names;
}

static const char *choose_vendor(struct isolation *isolation, bool has_device_flag)
{
    struct arena *arena = isolation->arena;
    char *const *environment = isolation->launch->environment;
    struct settings settings = settings_read(arena, environment, NULL);

    if (settings.device == DEVICE_RANK || (settings.lacks_rank && has_device_flag))
        return "ranks in separate namespaces cannot share memory, so --device rank does not go "
               "with it; isolate the whole job: visshim run --isolate -- mpirun visshim run "
               "--device rank -- COMMAND";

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

static struct probe_request request_for(const struct isolation *isolation, char *const *environment)
{
    return (struct probe_request){
        .vendor = isolation->vendor,
        .environment = environment,
        .describe = true,
        .timeout_ms = PROBE_DEFAULT_TIMEOUT_MS,
    };
}

static struct obstacle judge_probe(const struct isolation *isolation, int error,
                                   const struct probe *probe)
{
    struct arena *arena = isolation->arena;

    if (error < 0)
        return trouble(text_format(arena, "cannot ask the runtime: %s", strerror(-error)));
    if (probe->outcome == PROBE_ANSWERED)
        return (struct obstacle){0};
    return (struct obstacle){
        .status =
            probe->outcome == PROBE_NO_RUNTIME ? STATUS_LAUNCH_TROUBLE : STATUS_BROKEN_RUNTIME,
        .reason =
            text_format(arena, "the %s runtime does not list its devices", isolation->vendor->name),
        .findings = probe->failure,
    };
}

static struct obstacle predict(const struct isolation *isolation, struct prediction *prediction)
{
    struct probe_request request = request_for(isolation, isolation->launch->environment);
    int error =
        prediction_make(isolation->arena, &request, &this_machine, probe_runtime, prediction);

    if (error == 0 && prediction->numbering.state == NUMBERING_REFUSED)
        return (struct obstacle){
            .status = STATUS_REFUSED,
            .reason = "the mask is refused",
            .findings = prediction->numbering.findings,
        };
    return judge_probe(isolation, error, &prediction->probe);
}

/* As a program does that has lost its masks. The order of devices stays the job's. */
static struct obstacle list_all(const struct isolation *isolation, struct listing *listing)
{
    struct arena *arena = isolation->arena;
    struct edit *unmask = NULL;
    struct probe probe;

    FOR_EACH_MASK_NAME (name, isolation->vendor)
        edits_set(arena, &unmask, name, NULL);

    struct probe_request request =
        request_for(isolation, environment_edit(arena, isolation->job.view, unmask));
    int error = probe_runtime(arena, &request, &probe);
    struct obstacle obstacle = judge_probe(isolation, error, &probe);

    if (obstacle.status)
        return obstacle;
    *listing = (struct listing){
        .count = probe.answer.count,
        .devices = probe.devices,
        .nodes = device_nodes_match(arena, isolation->vendor, probe.devices, probe.answer.count),
    };
    return trouble(listing->nodes ? NULL : "out of memory");
}

static bool same_address(const struct device *one, const struct device *other)
{
    return text_equal(one->pci_address, other->pci_address);
}

/* Tiles and partitions share an address, and some a UUID too, so the mask's own index is best. */
static int find_physical(const struct isolation *isolation, int logical)
{
    const struct device *device = prediction_device(&isolation->job, logical);
    const struct listing *all = &isolation->outside;
    int named = mask_to_physical(&isolation->job.plan.layers.devices, logical);
    int best = -1;
    int best_score = 0;

    for (int physical = 0; physical < all->count; physical++) {
        const struct device *candidate = &all->devices[physical];
        int score = 1 + (physical == named) + 2 * text_equal(device->uuid, candidate->uuid);

        if (same_address(device, candidate) && score > best_score) {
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
    const struct listing *all = &isolation->outside;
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
    isolation->entries = arena_alloc(arena, (size_t)(count + 1) * sizeof *isolation->entries);
    if (!isolation->entries)
        return "out of memory";
    for (int logical = 0; logical < count; logical++) {
        int physical = find_physical(isolation, logical);

        if (text_after(prediction_device(&isolation->job, logical)->uuid, "MIG-"))
            return "the slices of a MIG device share one node; use a container or a cgroup";
        if (physical < 0)
            return text_format(arena, "the job's device %d is not shown without the mask", logical);
        isolation->entries[logical] = (struct mask_entry){
            .index = physical, .tiles = tiles_of(&isolation->job.plan.layers.devices, physical)};
        path_list_add(arena, &isolation->kept, all->nodes[physical]);
    }
    return NULL;
}

/* From the kernel's list, since Vulkan may use a device that the runtime leaves out. */
static struct path_list *find_hidden(const struct isolation *isolation)
{
    struct arena *arena = isolation->arena;
    const struct node_map *map = isolation->vendor->node_map;
    struct path_list *hidden = NULL;

    for (const struct device_node *node = device_nodes_list(arena, isolation->vendor); node;
         node = node->next) {
        if (path_list_has(isolation->kept, node->path) || access(node->path, R_OK | W_OK) < 0 ||
            device_node_is_replaced(node->path))
            continue;

        const char *card = map->is_drm ? device_node_card(arena, map, node) : NULL;
        path_list_add(arena, &hidden, node->path);
        if (card)
            path_list_add(arena, &hidden, card);
    }
    return hidden;
}

static const char *hide(const struct isolation *isolation, const struct path_list *hidden)
{
    struct arena *arena = isolation->arena;
    const struct node_map *map = isolation->vendor->node_map;
    const char *problem = namespace_enter(arena);

    if (problem)
        return problem;
    return map->is_drm ? namespace_remove(arena, map->directory, hidden)
                       : namespace_cover(arena, hidden);
}

/* A runtime that sorts by speed may order the rest anew, so the place is sought and not counted. */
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

static const char *renumber(const struct isolation *isolation)
{
    struct arena *arena = isolation->arena;
    const struct listing *inside = &isolation->inside;
    struct launch *launch = isolation->launch;
    struct mask devices = {
        .limits = true, .count = isolation->job.numbering.count, .entries = isolation->entries};

    for (int i = 0; i < inside->count; i++)
        if (!path_list_has(isolation->kept, inside->nodes[i]))
            return text_format(arena, "the runtime still shows %s, which is not the job's",
                               inside->devices[i].pci_address);
    for (int logical = 0; logical < devices.count; logical++) {
        struct mask_entry *entry = &isolation->entries[logical];

        if ((entry->index = index_inside(isolation, entry->index)) < 0)
            return text_format(arena, "the runtime no longer shows %s, which is the job's",
                               prediction_device(&isolation->job, logical)->pci_address);
    }
    /* With no device left, any mask says the same. */
    if (devices.count > 0 && isolation->job.plan.layers.devices.limits)
        launch->environment =
            renumber_environment(arena, &isolation->job.plan, launch->environment, &devices);
    return launch->environment ? NULL : "out of memory";
}

static struct obstacle verify(const struct isolation *isolation)
{
    const struct prediction *before = &isolation->job;
    struct prediction after;
    struct obstacle obstacle = predict(isolation, &after);
    bool same = after.numbering.count == before->numbering.count;

    if (obstacle.status)
        return obstacle;
    for (int logical = 0; same && logical < after.numbering.count; logical++)
        same = same_address(prediction_device(before, logical), prediction_device(&after, logical));
    return trouble(same ? NULL : "the renumbered mask does not give the job's devices");
}

static struct obstacle move_inside(struct isolation *isolation, const struct path_list *hidden)
{
    struct obstacle obstacle = trouble(hide(isolation, hidden));

    if (!obstacle.status)
        obstacle = list_all(isolation, &isolation->inside);
    if (!obstacle.status)
        obstacle = trouble(renumber(isolation));
    if (!obstacle.status)
        obstacle = verify(isolation);
    /* The runtime and the mask were sound a moment ago. */
    if (obstacle.status)
        obstacle.status = STATUS_LAUNCH_TROUBLE;
    return obstacle;
}

int isolate_launch(const struct invocation *invocation, bool has_device_flag, struct launch *launch)
{
    struct arena *arena = invocation->arena;
    struct isolation isolation = {.arena = arena, .launch = launch};
    struct obstacle obstacle = trouble(choose_vendor(&isolation, has_device_flag));

    /* These come first also because NVIDIA's setuid helper makes nodes, and cannot inside. */
    if (!obstacle.status)
        obstacle = predict(&isolation, &isolation.job);
    if (!obstacle.status)
        obstacle = list_all(&isolation, &isolation.outside);
    if (!obstacle.status)
        obstacle = trouble(choose_nodes(&isolation));

    const struct path_list *hidden = obstacle.status ? NULL : find_hidden(&isolation);
    if (hidden) {
        /* The shim will see only the renumbered mask, which has none of the old one's faults. */
        launch_report(arena, launch, isolation.job.numbering.findings);
        obstacle = move_inside(&isolation, hidden);
    }
    if (!obstacle.status && arena_status(arena) < 0)
        obstacle = trouble("out of memory");
    if (obstacle.status) {
        launch_report(arena, launch, obstacle.findings);
        command_fail(invocation, "cannot isolate: %s", obstacle.reason);
    }
    return obstacle.status;
}
