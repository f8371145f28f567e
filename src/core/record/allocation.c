#include "core/record/allocation.h"

#include <errno.h>
#include <string.h>

#include "core/record/word.h"
#include "util/text.h"

#define INNER_ROW "inner"
#define VERSION_1_FIELD_LIMIT 65

/* A Flux batch script has only the last of these. Version 1 of the record left that one out. */
static const char job_variables[][20] = {
    "SLURM_JOB_ID", "SLURM_STEP_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "FLUX_ENCLOSING_ID",
};

const char *allocation_job(char *const *environment)
{
    for (size_t i = 0; i < LENGTH(job_variables); i++) {
        const char *value = environment_get(environment, job_variables[i]);

        if (value && *value)
            return value;
    }
    return NULL;
}

/* A host name or job id as a record of @p version has it. Version 1 had "_" in place of escapes. */
static const char *as_recorded(struct arena *arena, int version, const char *text)
{
    char *copy =
        (char *)text_copy(arena, text, version == 1 ? VERSION_1_FIELD_LIMIT : strlen(text));

    for (char *c = copy; version == 1 && *c; c++)
        if (!is_digit(*c) && !is_letter(*c) && *c != '-' && *c != '.')
            *c = '_';
    return copy;
}

/* The ids of the job and its step, such as "4711.0"; NULL outside a job. */
static const char *job_field(struct arena *arena, int version, char *const *environment)
{
    const char *job = NULL;

    for (size_t i = 0; i < LENGTH(job_variables) - (version == 1); i++) {
        const char *value = environment_get(environment, job_variables[i]);

        if (value && *value)
            job = text_join(arena, job ? job : "", job ? "." : "",
                            as_recorded(arena, version, value));
    }
    return job;
}

static const char *host_field(struct arena *arena, int version, const struct machine *machine)
{
    const char *host = machine->host_name(arena);

    return *host ? as_recorded(arena, version, host) : NULL;
}

static void add_mask(struct arena *arena, struct edit **masks, char *const *environment,
                     const struct vendor *vendor, const char *name)
{
    struct mask mask = mask_parse(arena, environment_get(environment, name), vendor);
    const struct edit *earlier = edits_find(*masks, name);

    /* Vendors that share a variable may stop at different entries. Record the longest list. */
    if (mask.limits && (!earlier || mask.count > mask_parse(arena, earlier->value, vendor).count))
        edits_set(arena, masks, name, mask_text(arena, &mask));
}

/* A row for each mask in @p environment; "" if there is none. */
static const char *mask_rows(struct arena *arena, char *const *environment)
{
    struct edit *masks = NULL;
    const char *rows = "";

    FOR_EACH_VENDOR (vendor)
        FOR_EACH_MASK_NAME (name, vendor)
            add_mask(arena, &masks, environment, vendor, name);
    /* Omit an empty HIP_VISIBLE_DEVICES: with CUDA_VISIBLE_DEVICES=1, HIP 5.2 shows device 1. */
    FOR_EACH_VENDOR (vendor) {
        const struct variable *empty_alias = layers_read(arena, vendor, environment).empty_alias;

        if (empty_alias)
            edits_set(arena, &masks, empty_alias->name, NULL);
    }
    for (; masks; masks = masks->next)
        if (masks->value)
            rows = word_append(arena, rows, (struct word_row){{masks->name, masks->value}});
    return rows;
}

static const char *scope_rows(struct arena *arena, char *const *environment,
                              const struct machine *machine)
{
    const char *host =
        word_append(arena, "2", (struct word_row){{"host", host_field(arena, 2, machine)}});

    return word_append(arena, host, (struct word_row){{"job", job_field(arena, 2, environment)}});
}

const char *allocation_record(struct arena *arena, char *const *environment,
                              const struct machine *machine)
{
    const char *rows = mask_rows(arena, environment);

    return *rows ? text_join(arena, scope_rows(arena, environment, machine), rows, "") : NULL;
}

const char *allocation_record_inner(struct arena *arena, char *const *environment,
                                    const struct machine *machine)
{
    char *const *outer = NULL;

    (void)allocation_read(arena, environment, machine, &outer);

    const char *record =
        text_join(arena, scope_rows(arena, environment, machine), mask_rows(arena, outer), "");
    return text_join(arena, record, "/" INNER_ROW, mask_rows(arena, environment));
}

/* Converts a version 1 record, from after its "1", to the rows of version 2. NULL if malformed. */
static const char *convert_rows(struct arena *arena, const char *old)
{
    const char *rows = "";

    while (*old == ';') {
        const char *name = old + 1;
        const char *equals = name + strcspn(name, "=;");

        old = equals + strcspn(equals, ";");
        if (*equals != '=')
            return NULL;
        rows = word_append(arena, rows,
                           (struct word_row){{
                               text_copy(arena, name, (size_t)(equals - name)),
                               text_copy(arena, equals + 1, (size_t)(old - equals - 1)),
                           }});
    }
    return rows;
}

/* As allocation_read(), and also gives the inner masks unless @p inner is NULL. */
static int read_nested(struct arena *arena, char *const *environment, const struct machine *machine,
                       char *const **masks, char *const **inner)
{
    const char *record = environment_get(environment, ALLOCATION_VARIABLE);

    if (!record || !*record)
        return -ENOENT;

    int version = text_read_number(&record);
    const char *rest = version == 1 ? convert_rows(arena, record) : version == 2 ? record : NULL;
    struct word_row host;
    struct word_row job;
    if (!word_read_row(arena, &rest, &host) || !text_equal(host.fields[0], "host") ||
        !word_read_row(arena, &rest, &job) || !text_equal(job.fields[0], "job") || !*rest)
        return -EINVAL;

    struct edit *outer_masks = NULL;
    struct edit *inner_masks = NULL;
    struct edit **list = &outer_masks;
    for (struct word_row row; word_read_row(arena, &rest, &row);) {
        if (text_equal(row.fields[0], INNER_ROW))
            list = &inner_masks;
        else if (row.fields[0] && row.fields[1])
            edits_set(arena, list, row.fields[0], row.fields[1]);
        else
            return -EINVAL;
    }
    if (!text_equal(job.fields[1], job_field(arena, version, environment)) ||
        (machine && !text_equal(host.fields[1], host_field(arena, version, machine))))
        return -ESTALE;
    *masks = environment_edit(arena, NULL, outer_masks);
    if (inner)
        *inner = environment_edit(arena, NULL, inner_masks);
    return arena_status(arena);
}

int allocation_read(struct arena *arena, char *const *environment, const struct machine *machine,
                    char *const **masks)
{
    return read_nested(arena, environment, machine, masks, NULL);
}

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
    int status = read_nested(arena, environment, machine, &recorded, &inner);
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
    /* Trust the lower mask: the scheduler sets it for each step, but an alias may be inherited. */
    if (bounds.given.lower.limits)
        bounds.given.devices = bounds.given.lower;
    if (is_granted(arena, environment, &bounds.given.devices))
        bounds.kind = BOUNDS_GRANTED;
    return bounds;
}

/* The physical index of the one device whose UUID begins with @p name; -1 for none or several. */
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
    return mask_of(entries, mask->count);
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
