#include "core/record/allocation.h"

#include <errno.h>
#include <string.h>

#include "core/mask/layers.h"
#include "core/record/word.h"
#include "util/environment.h"
#include "util/text.h"

#define INNER_ROW "inner"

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

/* A host's name or a job's id as a record of @p version has it. Version 1 had no escapes. */
static const char *as_recorded(struct arena *arena, int version, const char *text)
{
    char *copy = (char *)text_copy(arena, text, version == 1 ? HOST_NAME_SIZE : strlen(text));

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
    char host[HOST_NAME_SIZE];

    machine->host_name(host);
    return *host ? as_recorded(arena, version, host) : NULL;
}

static void add_mask(struct arena *arena, struct edit **masks, char *const *environment,
                     const struct vendor *vendor, const char *name)
{
    struct mask mask = mask_parse(arena, environment_get(environment, name), vendor);
    const struct edit *earlier = edits_find(*masks, name);

    /* Vendors that share a variable may read it to different lengths. The longest is recorded. */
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
    /* With an empty HIP_VISIBLE_DEVICES above CUDA_VISIBLE_DEVICES=1, HIP 5.2 shows device 1. */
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

/* The rows of a version 1 record, given what follows its "1", in the syntax of version 2. */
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

int allocation_read_nested(struct arena *arena, char *const *environment,
                           const struct machine *machine, char *const **masks, char *const **inner)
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
