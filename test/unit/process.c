#include "process.h"

#include <stdlib.h>
#include <string.h>

#include "core/plan/plan.h"

struct device_list {
    int count;
    int physical[MODEL_DEVICES];
};

char *const *repaired(char *const *environment, const struct machine *machine)
{
    return repair_environment(arena, environment, machine);
}

/* As strict as the strictest runtime: it stops at a blank, a repeat or an index out of range. */
static struct device_list apply_mask(struct device_list offered, const char *mask)
{
    struct device_list picked = {0};
    unsigned taken = 0;

    if (!mask)
        return offered;
    while (is_digit(*mask)) {
        char *end;
        long index = strtol(mask, &end, 10);

        if ((*end && *end != ',') || index >= offered.count || taken >> index & 1)
            break;
        taken |= 1U << index;
        picked.physical[picked.count++] = offered.physical[index];
        mask = end + (*end == ',');
    }
    return picked;
}

static struct device_list model_runtime(const struct process *process, const struct vendor *vendor)
{
    struct device_list devices = {MODEL_DEVICES, {0, 1, 2, 3, 4, 5, 6, 7}};

    if (vendor->lower_variable)
        devices = apply_mask(devices, environment_get(process->view, vendor->lower_variable));
    FOR_EACH_VARIABLE (variable, vendor) {
        const char *mask = environment_get(process->view, variable->name);

        if (mask && variable->kind == VARIABLE_READ && !process->runtime_ignores_mask)
            return apply_mask(devices, mask);
    }
    return devices;
}

static const char *visible_devices(const struct numbering *numbering, struct device_list devices)
{
    const char *list = "";

    if (numbering->state == NUMBERING_REFUSED)
        return "refused";
    if (numbering->state == NUMBERING_BROKEN)
        return "broken";
    for (int logical = 0; logical < numbering->count; logical++) {
        int ordinal = numbering_to_ordinal(numbering, logical);

        cr_assert(ordinal >= 0 && ordinal < devices.count);
        list = text_format(arena, "%s%s%d", list, logical ? "," : "", devices.physical[ordinal]);
    }
    return *list ? list : "none";
}

struct process *process_run(struct process *process)
{
    const struct vendor *vendor = vendor_find(process->vendor ? process->vendor : "amd");
    const struct machine *machine = process->machine ? process->machine : &bare_machine;
    char *const *at_start = repaired(process->environment, machine);
    struct plan_inputs inputs = {
        .vendor = vendor ? vendor : &unknown_vendor,
        .environment = environment_edit(arena, at_start, process->set_in_main),
        .started_with = environment_masks(arena, at_start),
        .machine = machine,
        .neighbours = process->neighbours,
    };

    cr_assert_eq(mask_plan_make(arena, &inputs, &process->plan), 0);
    process->view = environment_edit(arena, inputs.environment, process->plan.view);

    struct device_list devices = model_runtime(process, inputs.vendor);
    const struct interface *api = vendor ? vendor->apis[0] : &cuda_runtime_api;
    struct count_result answer = {.api = api, .function = api->count_function};

    if (process->runtime_error)
        answer.error = process->runtime_error;
    else if (devices.count == 0)
        answer.error = api->no_device;
    else
        answer.count = devices.count;
    cr_assert_eq(numbering_make(arena, &process->plan, &answer, &process->numbering), 0);
    process->devices = visible_devices(&process->numbering, devices);
    process->codes = codes_of(process->numbering.findings);
    return process;
}

void expect_outcomes(const struct outcome *rows, size_t count, struct process base)
{
    for (const struct outcome *row = rows; row < rows + count; row++) {
        struct process process = base;

        for (char *const *entry = row->environment; *entry; entry++)
            process.environment =
                with(process.environment, entry_name(arena, *entry), strchr(*entry, '=') + 1);
        process_run(&process);
        EXPECT_TEXT(process.devices, row->devices, entries_of(process.environment));
        EXPECT_TEXT(process.codes, row->codes, entries_of(process.environment));
    }
}
