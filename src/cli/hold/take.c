/* `visshim run --gpus N`: which devices the job may choose from, and the mask that it gets. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"
#include "probe/detect.h"

/*
 * Sets CUDA_DEVICE_ORDER=PCI_BUS_ID or the like, so that the runtime numbers the devices as the
 * inventory does. Returns whether this may change what an inherited index means.
 */
static bool pin_numbering(struct arena *arena, const struct inventory *inventory,
                          struct edit **settings)
{
    const struct vendor *vendor = inventory->vendor;
    const char *name =
        inventory->has_tiles ? vendor->grammar.tiles->variable : vendor->order_variable;
    const char *value = inventory->has_tiles ? vendor->grammar.tiles->keeping : "PCI_BUS_ID";
    bool matters = inventory->has_tiles;

    if (!name)
        return false;
    /* CUDA puts the fastest card first, and keeps the PCI order among cards of one model. */
    for (int physical = 1; physical < inventory->count; physical++)
        matters |= !text_equal(inventory->devices[physical].name, inventory->devices[0].name);
    edits_set(arena, settings, name, value);
    return matters && !text_equal(environment_get(environ, name), value);
}

/* Fills `job->wanted` by asking the runtime, for a mask with UUIDs or in another device order. */
static struct obstacle want_by_address(struct arena *arena, const struct inventory *inventory,
                                       char *const *environment, struct job *job)
{
    struct prediction prediction;
    struct obstacle obstacle = launch_predict(
        arena, (struct probe_request){inventory->vendor, environment, .describe = true},
        &prediction);

    for (int logical = 0; !obstacle.status && logical < prediction.numbering.count; logical++) {
        const struct device *device = prediction_device(&prediction, logical);
        int physical = inventory_find(inventory, device->pci_address);

        if (physical < 0 || text_after(device->uuid, "MIG-"))
            return obstacle_trouble(
                "--gpus cannot tell which whole devices the mask names; name them by index");
        job->wanted[physical] = true;
    }
    return obstacle;
}

/* Fills `job->wanted` with the devices that the mask in @p environment leaves. */
static struct obstacle find_wanted(struct arena *arena, const struct inventory *inventory,
                                   char *const *environment, bool numbers_differ, struct job *job)
{
    const struct vendor *vendor = inventory->vendor;
    const struct plan_inputs inputs = {
        .vendor = vendor, .environment = environment, .machine = &this_machine};
    bool is_other_numbering = numbers_differ && layers_read(arena, vendor, environ).devices.limits;
    struct mask_plan plan;

    if (mask_plan_predict(arena, &inputs, &plan) < 0)
        return obstacle_trouble("out of memory");

    const struct mask *mask = &plan.layers.devices;
    if (inventory->has_slices)
        return obstacle_trouble(
            "--gpus does not work where a card is split by MIG; name a slice with --visible");
    if (mask_has_tiles(mask) || (inventory->has_tiles && is_other_numbering))
        return obstacle_trouble(text_format(
            arena,
            "--gpus takes whole cards, but the mask names tiles; list cards, and export %s=%s",
            vendor->grammar.tiles->variable, vendor->grammar.tiles->keeping));
    if (mask->has_names || is_other_numbering)
        return want_by_address(arena, inventory, environment, job);
    for (int physical = 0; physical < inventory->count; physical++)
        job->wanted[physical] = !mask->limits || mask_to_logical(mask, physical) >= 0;
    return (struct obstacle){0};
}

/* Fails if --gpus asks for more devices than the machine or the mask has, free or not. */
static struct obstacle check_count(struct arena *arena, const struct inventory *inventory,
                                   const struct job *job)
{
    int wanted = 0;

    for (int physical = 0; physical < inventory->count; physical++)
        wanted += job->wanted[physical];
    if (job->count <= wanted)
        return (struct obstacle){0};

    const char *advice = inventory->count ? "" : "; visshim doctor says why";
    if (wanted < inventory->count)
        advice = text_format(
            arena, ", and the mask leaves %d; ask for fewer, or name more with --visible", wanted);
    return (struct obstacle){
        .status = STATUS_WRONG_COUNT,
        .reason = text_format(arena, "--gpus %d is too many: this machine shows %d %s device%s%s",
                              job->count, inventory->count, inventory->vendor->name,
                              plural(inventory->count), advice),
        /* After a boot, the driver may be late. */
        .may_retry = inventory->count == 0,
    };
}

/*
 * The job's mask. A script that sets the mask 0 must get the job's first device, and Ray, which
 * sets physical indices, the device that it names. Both work if each index below the count stands
 * at its own position, so the devices 1 and 2 are listed as 2,1. If a runtime cannot take that
 * order, the list is sorted, and VISSHIM_MASKS=relative counts later masks within it.
 */
static struct mask list_taken(struct arena *arena, const struct inventory *inventory,
                              const struct job *job, struct edit **settings)
{
    const struct vendor *vendor = inventory->vendor;
    struct mask_entry *entries = must_alloc(arena, (size_t)job->count, sizeof *entries);
    struct mask mask = {.limits = true, .count = job->count, .entries = entries};
    int spare = job->count;

    for (int logical = 0; logical < mask.count; logical++) {
        while (!job->taken[logical] && !job->taken[spare])
            spare++;
        entries[logical].index = job->taken[logical] ? logical : spare++;
    }
    if (mask_ascends(&mask) || !(vendor->grammar.ignores_order || vendor->grammar.mask_must_ascend))
        return mask;
    if (!environment_get(environ, "VISSHIM_MASKS"))
        edits_set(arena, settings, "VISSHIM_MASKS", "relative");
    return mask_sorted(arena, &mask);
}

static const char *join_command(struct arena *arena, char *const *words)
{
    const char *line = "";

    for (; *words && strlen(line) <= COMMAND_LIMIT; words++)
        line = text_append(arena, line, " ", *words);
    return command_line(arena, line, strlen(line));
}

static struct obstacle take_devices(const struct invocation *invocation,
                                    const struct inventory *inventory,
                                    struct expectation *expectation, struct job *own,
                                    char *const *environment)
{
    struct arena *arena = invocation->arena;
    struct obstacle obstacle = check_count(arena, inventory, own);
    bool is_unknown = false;

    if (obstacle.status)
        return obstacle;
    own->command = join_command(arena, invocation->operands);

    int error = job_enter(arena, inventory, own);
    obstacle = error ? obstacle_trouble(lock_folder_fault(arena, error))
                     : queue_wait(invocation, inventory, expectation, own);
    if (obstacle.status && own->path)
        unlink(own->path);
    for (int physical = 0; !obstacle.status && physical < inventory->count; physical++)
        is_unknown |= own->taken[physical] && !inventory->devices[physical].use.is_known;
    if (is_unknown && settings_read(arena, environment, NULL).log != LOG_QUIET)
        fprintf(stderr, "visshim run: %s\n", unknown_use_warning(arena, inventory->vendor));
    return obstacle;
}

struct obstacle hold_launch(const struct invocation *invocation, const char *typed,
                            struct launch_request request, struct expectation expectation,
                            struct launch *launch)
{
    struct arena *arena = invocation->arena;
    struct job own = {.count = text_to_index(typed)};
    struct edit *settings = NULL;

    if (own.count <= 0)
        return obstacle_trouble(text_format(arena,
                                            "--gpus takes a number of devices, 1 or more, not "
                                            "\"%s\"; to name devices, use --visible",
                                            text_escape(arena, typed)));

    struct obstacle obstacle = launch_try(arena, request, &(struct expectation){0}, launch);
    if (obstacle.status)
        return obstacle;

    struct detection detection = detect_vendor(arena, launch->environment);
    if (detection.rivals && detection.basis >= DETECTED_NODES)
        return obstacle_trouble(
            "this machine has the devices of several vendors; name one with --vendor");
    if (!detection.vendor || detection.rivals)
        return (struct obstacle){
            .status = STATUS_WRONG_COUNT,
            .reason = "--gpus finds no accelerator on this machine; visshim doctor says why",
            .may_retry = true,
        };
    if (request.list)
        launch_report(arena, launch, launch->findings);
    for (const struct edit *each = request.settings; each; each = each->next)
        edits_set(arena, &settings, each->name, each->value);

    struct inventory inventory = inventory_open(arena, detection.vendor);
    obstacle = find_wanted(arena, &inventory, launch->environment,
                           pin_numbering(arena, &inventory, &settings), &own);
    if (!obstacle.status)
        obstacle = take_devices(invocation, &inventory, &expectation, &own, launch->environment);
    inventory_close(&inventory);
    if (obstacle.status)
        return obstacle;

    struct mask chosen = list_taken(arena, &inventory, &own, &settings);
    edits_set(arena, &settings, HOLD_VARIABLE, own.id);
    request.settings = settings;
    request.chosen = &chosen;
    request.list = mask_text(arena, &chosen);
    /* --wait was for the queue, so only --expect asks the runtime. It gets one try. */
    expectation.asked = expectation.count >= 0;
    obstacle = launch_try(arena, request, &expectation, launch);
    obstacle.may_retry = false;
    return obstacle;
}
