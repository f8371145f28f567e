#include "core/record/bounds.h"

#include <errno.h>

#include "core/record/allocation.h"
#include "util/environment.h"
#include "util/text.h"

struct grant grant_read(struct arena *arena, char *const *environment)
{
    /* The lists hold the host's numbers. A job's cgroup renumbers from 0, so we only count them. */
    static const struct {
        char scheduler[8];
        char variable[28];
        bool is_list;
    } statements[] = {
        {"Slurm", "SLURM_GPUS_ON_NODE", false},
        {"Slurm", "SLURM_STEP_GPUS", true},
        {"Slurm", "SLURM_JOB_GPUS", true},
        {"LSF", "CUDA_VISIBLE_DEVICES_ORIG", true},
    };

    for (size_t i = 0; i < LENGTH(statements); i++) {
        const char *text = environment_get(environment, statements[i].variable);
        struct mask list = mask_parse(arena, text, NULL);

        if (!list.count || list.flaws & MASK_CUT_SHORT)
            continue;

        int count = statements[i].is_list ? list.count : text_to_index(text);
        if (count >= 0)
            return (struct grant){statements[i].scheduler, statements[i].variable, count};
    }
    return (struct grant){0};
}

/* Whether the mask @p devices is the scheduler's own, and not one that a script has put there. */
static bool is_granted(struct arena *arena, char *const *environment, const struct mask *devices)
{
    struct grant grant = grant_read(arena, environment);

    if (grant.scheduler)
        return grant.count == devices->count;
    /* Flux and PBS state their grant as the mask alone. Slurm would have stated a count. */
    return allocation_in_job(environment) && !environment_get(environment, "SLURM_JOB_ID");
}

struct bounds bounds_read(struct arena *arena, char *const *environment,
                          const struct layers *inherited, const struct machine *machine)
{
    const struct vendor *vendor = inherited->vendor;
    char *const *recorded = NULL;
    char *const *inner = NULL;
    int status = allocation_read_nested(arena, environment, machine, &recorded, &inner);
    struct bounds bounds = {.given = layers_read(arena, vendor, recorded),
                            .has_bad_record = status == -EINVAL};

    if (bounds.given.devices.limits) {
        bounds.kind = BOUNDS_ALLOCATED;
        bounds.inner = layers_read(arena, vendor, inner);
        if (!bounds.inner.devices.count ||
            mask_compare(&bounds.inner.devices, &bounds.given.devices) == MASK_OUTSIDE)
            bounds.inner = bounds.given;
    } else {
        bounds.given = *inherited;
    }

    /* `-1` in a login profile means "no GPU unless you ask". Only in a job is it a limit. */
    bool is_default = bounds.kind == BOUNDS_INHERITED && !bounds.given.devices.count &&
                      !allocation_in_job(environment);
    if (is_default ||
        (bounds.given.devices.limits && vendor_is_multiplexed(vendor, environment, machine)))
        return (struct bounds){.given.vendor = vendor, .has_bad_record = bounds.has_bad_record};
    return bounds;
}

struct bounds bounds_read_for_list(struct arena *arena, const struct vendor *vendor,
                                   char *const *environment, const struct machine *machine)
{
    struct layers inherited = layers_read(arena, vendor, environment);
    struct bounds bounds = bounds_read(arena, environment, &inherited, machine);

    if (bounds.kind == BOUNDS_ALLOCATED || !bounds.given.devices.limits)
        return bounds;
    /* A scheduler writes the lower mask afresh, but may pass on an alias from another step. */
    if (bounds.given.lower.limits)
        bounds.given.devices = bounds.given.lower;
    if (is_granted(arena, environment, &bounds.given.devices))
        bounds.kind = BOUNDS_GRANTED;
    return bounds;
}

/* Runtimes accept any beginning of a UUID that only one device has. Returns -1 if none has it. */
static int find_uuid(const struct machine *machine, const char *name)
{
    int found = -1;

    for (int physical = 0; machine->device_uuids[physical]; physical++) {
        if (!text_after_any_case(machine->device_uuids[physical], name))
            continue;
        if (found >= 0)
            return -1;
        found = physical;
    }
    return found;
}

struct mask bounds_as_numbers(struct arena *arena, const struct mask *mask,
                              const struct machine *machine)
{
    if (!mask->has_names || !machine->device_uuids)
        return *mask;

    struct mask_entry *entries = arena_alloc(arena, (size_t)mask->count * sizeof *entries);
    if (!entries)
        return *mask;
    for (int i = 0; i < mask->count; i++) {
        int physical = mask->entries[i].name ? find_uuid(machine, mask->entries[i].name) : -1;

        entries[i] = physical < 0 ? mask->entries[i] : (struct mask_entry){.index = physical};
    }
    return mask_head(&(struct mask){.entries = entries}, mask->count);
}

enum mask_relation bounds_compare(struct arena *arena, const struct bounds *bounds,
                                  const struct mask *devices, const struct machine *machine)
{
    if (!bounds_need_uuids(bounds, devices))
        return mask_compare(devices, &bounds->given.devices);

    struct mask wanted = bounds_as_numbers(arena, devices, machine);
    struct mask given = bounds_as_numbers(arena, &bounds->given.devices, machine);
    return mask_compare(&wanted, &given);
}

bool bounds_need_uuids(const struct bounds *bounds, const struct mask *devices)
{
    const struct vendor *vendor = bounds->given.vendor;

    return bounds->kind != BOUNDS_INHERITED && vendor->grammar.uuid_prefix &&
           vendor->apis[0]->describe.uuid &&
           mask_compare(devices, &bounds->given.devices) == MASK_INCOMPARABLE;
}
