#include "core/record/allocation.h"

#include <errno.h>

#include "core/mask/layers.h"
#include "util/environment.h"
#include "util/text.h"

#define FORMAT "1;"

static const char job_variables[][16] = {
    "SLURM_JOB_ID", "SLURM_STEP_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
};

const char *allocation_job(char *const *environment)
{
    /* A Flux batch script has only this. It is no part of a record's scope in version 1. */
    const char *enclosing = environment_get(environment, "FLUX_ENCLOSING_ID");

    for (size_t i = 0; i < LENGTH(job_variables); i++) {
        const char *value = environment_get(environment, job_variables[i]);

        if (value && *value)
            return value;
    }
    return enclosing && *enclosing ? enclosing : NULL;
}

/* A copy that holds nothing which the record, a shell or an env file would take for syntax. */
static const char *as_word(struct arena *arena, const char *text)
{
    char *word = (char *)text_copy(arena, text, HOST_NAME_SIZE);

    for (char *c = word; *c; c++)
        if (!is_digit(*c) && !is_letter(*c) && *c != '-' && *c != '.')
            *c = '_';
    return word;
}

static const char *job_field(struct arena *arena, char *const *environment)
{
    const char *job = "";

    for (size_t i = 0; i < LENGTH(job_variables); i++) {
        const char *value = environment_get(environment, job_variables[i]);

        if (value && *value)
            job = text_join(arena, job, *job ? "." : "", as_word(arena, value));
    }
    return text_join(arena, ";job=", job, "");
}

/* The part of the record that says where it holds. */
static const char *scope_of(struct arena *arena, char *const *environment,
                            const struct machine *machine)
{
    char host[HOST_NAME_SIZE];

    machine->host_name(host);
    return text_join(arena, FORMAT "host=", as_word(arena, host), job_field(arena, environment));
}

static void add_mask(struct arena *arena, struct edit **masks, char *const *environment,
                     const struct vendor *vendor, const char *name)
{
    struct mask mask = mask_parse(arena, environment_get(environment, name), vendor);
    const struct edit *earlier = edits_find(*masks, name);

    /* A vendor with groups may read further than the others that share the variable. */
    if (mask.limits && (!earlier || mask.count > mask_parse(arena, earlier->value, vendor).count))
        edits_set(arena, masks, name, mask_text(arena, &mask));
}

const char *allocation_record(struct arena *arena, char *const *environment,
                              const struct machine *machine)
{
    struct edit *masks = NULL;

    FOR_EACH_VENDOR (vendor)
        FOR_EACH_MASK_NAME (name, vendor)
            add_mask(arena, &masks, environment, vendor, name);
    FOR_EACH_VENDOR (vendor) {
        const struct variable *veto = layers_read(arena, vendor, environment).veto;

        if (veto)
            edits_set(arena, &masks, veto->name, NULL);
    }
    if (!masks)
        return NULL;

    const char *record = scope_of(arena, environment, machine);
    for (; masks; masks = masks->next)
        if (masks->value)
            record =
                text_join(arena, record, text_join(arena, ";", masks->name, "="), masks->value);
    return record;
}

/* The end of the field that @p field is in; NULL stays NULL. */
static const char *field_end(const char *field)
{
    while (field && *field && *field != ';')
        field++;
    return field;
}

bool allocation_is_of_job(struct arena *arena, const char *record, char *const *environment)
{
    const char *job = field_end(record ? text_after(record, FORMAT) : NULL);
    const char *rest = job ? text_after(job, job_field(arena, environment)) : NULL;

    return rest && *rest == ';';
}

int allocation_parse(struct arena *arena, const char *record, char *const *environment,
                     const struct machine *machine, char *const **masks)
{
    if (!record || !*record)
        return -ENOENT;

    const char *host_end = field_end(text_after(record, FORMAT "host="));
    const char *rest = host_end ? field_end(text_after(host_end, ";job=")) : NULL;
    if (!rest || !*rest)
        return -EINVAL;

    size_t count = 0;
    for (const char *c = rest; *c; c++)
        count += *c == ';';

    char **entries = arena_alloc(arena, (count + 1) * sizeof *entries);
    if (!entries)
        return -ENOMEM;

    const char *end = rest;
    for (size_t i = 0; i < count; i++) {
        const char *field = end + 1;

        end = field_end(field);
        entries[i] = (char *)text_copy(arena, field, (size_t)(end - field));
        if (text_equal(entry_name(arena, entries[i]), entries[i]))
            return arena->failed ? -ENOMEM : -EINVAL;
    }
    if (text_after(record, scope_of(arena, environment, machine)) != rest)
        return -ESTALE;
    *masks = entries;
    return 0;
}

int allocation_read(struct arena *arena, char *const *environment, const struct machine *machine,
                    char *const **masks)
{
    return allocation_parse(arena, environment_get(environment, ALLOCATION_VARIABLE), environment,
                            machine, masks);
}
