#include "core/record/job_masks.h"

#include "core/plan/settings.h"
#include "core/record/allocation.h"
#include "util/text.h"

/* A script that ran without the shim may have narrowed the scheduler's mask already. */
static bool was_narrowed(struct arena *arena, char *const *environment)
{
    const char *text = environment_get(environment, "SLURM_GPUS_ON_NODE");
    int granted = text ? text_read_number(&text) : -1;

    FOR_EACH_VENDOR (vendor) {
        struct mask devices = layers_read(arena, vendor, environment).devices;

        if (devices.limits && devices.count < granted)
            return true;
    }
    return false;
}

/* The note has the form of an allocation's record. Only making one costs a system call. */
void job_masks_note(struct arena *arena, char *const *environment, const struct machine *machine,
                    struct edit **edits)
{
    const char *note = environment_get(environment, JOB_MASKS_VARIABLE);
    const char *allocation = environment_get(environment, ALLOCATION_VARIABLE);

    if (!allocation_job(environment) || settings_mode(environment) == MODE_WARN ||
        allocation_is_of_job(arena, note, environment) ||
        allocation_is_of_job(arena, allocation, environment) || was_narrowed(arena, environment))
        return;

    const char *record = allocation_record(arena, environment, machine);
    if (record)
        edits_set(arena, edits, JOB_MASKS_VARIABLE, record);
}

struct mask job_masks_devices(struct arena *arena, const struct vendor *vendor,
                              char *const *environment, const struct machine *machine)
{
    char *const *masks = NULL;

    (void)allocation_parse(arena, environment_get(environment, JOB_MASKS_VARIABLE), environment,
                           machine, &masks);
    return layers_read(arena, vendor, masks).devices;
}
