/*
 * A process from load to its first count: repair, plan and numbering.
 *
 * Input: an environment, one entry a line. A line that starts with `+` is set by the program in
 * main, or unset if it has no `=`. These variables describe the rest:
 *
 *   vendor=amd       whose runtime is called
 *   nodes=/dev/kfd   the machine's device nodes
 *   count=8          the runtime ignores every mask and gives this count
 *   error=100        the runtime gives this error
 */
#include <stdlib.h>

#include "core/bind/choice.h"
#include "core/plan/plan.h"
#include "core/record/allocation.h"
#include "core/record/written.h"
#include "fuzz.h"

enum {
    DEVICE_COUNT = 8
};

static int number_in(char *const *environment, const char *name)
{
    const char *value = environment_get(environment, name);

    return value ? text_to_index(value) : -1;
}

static char **repair(char *const *environment, const struct vendor *vendor,
                     const struct machine *machine)
{
    struct edit *edits =
        repair_masks(arena, environment, environment_masks(arena, environment), machine);

    REQUIRE(!edits || settings_mode(environment) <= MODE_STRICT);
    for (const struct edit *edit = edits; edit; edit = edit->next)
        REQUIRE(text_after(edit->name, "VISSHIM_") || vendor_reading(edit->name));

    char **repaired = environment_edit(arena, environment, edits);
    REQUIRE(!repair_masks(arena, repaired, environment_masks(arena, repaired), machine));

    char *const *updated = environment_edit(arena, environment, written_update(arena, environment));
    struct layers before = layers_read(arena, vendor, updated);
    struct layers after = layers_read(arena, vendor, repaired);
    if (vendor_has_devices(vendor, machine))
        REQUIRE(mask_compare(&after.devices, &before.devices) != MASK_OUTSIDE);
    return repaired;
}

static char *const *run_main(char *const *environment)
{
    struct edit *edits = NULL;

    for (char *const *entry = environment; *entry; entry++) {
        const char *name = **entry == '+' ? entry_name(arena, *entry + 1) : NULL;

        if (name)
            edits_set(arena, &edits, name, entry_value(*entry + 1, name));
    }
    return environment_edit(arena, environment, edits);
}

/* Narrows a list of physical devices as a runtime would that knows plain indices only. */
static int obey(const char *mask, const int **devices, int count)
{
    int *picked = allocate(DEVICE_COUNT, sizeof *picked);
    int kept = 0;

    if (!mask)
        return count;
    for (char *end; kept < DEVICE_COUNT && is_digit(*mask); mask = end + (*end == ',')) {
        long index = strtol(mask, &end, 10);

        if (index >= count || (*end && *end != ','))
            break;
        picked[kept++] = (*devices)[index];
    }
    *devices = picked;
    return kept;
}

/* The count of a runtime that obeys the view; @p devices receives the physical ones. */
static int run_runtime(const struct mask_plan *plan, const int **devices)
{
    static const int all[DEVICE_COUNT] = {0, 1, 2, 3, 4, 5, 6, 7};
    const struct vendor *vendor = plan->inputs.vendor;
    char *const *view = environment_edit(arena, plan->inputs.environment, plan->view);
    const char *lower = vendor->lower_variable;
    const char *upper = NULL;

    FOR_EACH_VARIABLE (variable, vendor)
        if (!upper && variable->kind == VARIABLE_READ)
            upper = environment_get(view, variable->name);
    *devices = all;
    return obey(upper, devices,
                obey(lower ? environment_get(view, lower) : NULL, devices, DEVICE_COUNT));
}

static void check_ordinals(const struct numbering *numbering)
{
    REQUIRE(numbering->count >= 0 && numbering->count <= numbering->runtime_count);
    for (int logical = 0; logical < numbering->count; logical++)
        REQUIRE(numbering_to_logical(numbering, numbering_to_ordinal(numbering, logical)) ==
                logical);
    REQUIRE(numbering_to_logical(numbering, numbering_to_ordinal(numbering, numbering->count)) < 0);
    REQUIRE((numbering->state == NUMBERING_REFUSED) == findings_refuse(numbering->findings));
}

/* Each device that the program gets is the one that visshim says, and is allocated. */
static void check_devices(const struct mask_plan *plan, const struct numbering *numbering,
                          const int *devices)
{
    const struct plan_inputs *inputs = &plan->inputs;
    char *const *recorded = NULL;

    allocation_read(arena, inputs->environment, inputs->machine, &recorded);

    struct mask allocated = layers_read(arena, inputs->vendor, recorded).devices;
    for (int logical = 0; logical < numbering->count; logical++) {
        int physical = devices[numbering_to_ordinal(numbering, logical)];

        REQUIRE(numbering_to_physical(plan, numbering, logical) == physical);
        REQUIRE(mask_to_logical(&plan->layers.devices, physical) == logical);
        REQUIRE(mask_to_logical(&allocated, physical) >= 0 ||
                findings_find(numbering->findings, FINDING_ALLOCATION_UNCHECKED));
    }
}

static void count_devices(const struct mask_plan *plan, char *const *input)
{
    const struct interface *api = plan->inputs.vendor->apis[0];
    struct count_result answer = {.api = api ? api : &cuda_runtime_api, .function = "count"};
    int given_count = number_in(input, "count");
    int error = number_in(input, "error");
    struct numbering numbering;
    const int *devices;

    answer.count = run_runtime(plan, &devices);
    if (given_count >= 0)
        answer.count = given_count;
    if (error >= 0)
        answer.error = error;
    REQUIRE(numbering_make(arena, plan, &answer, &numbering) == 0);
    check_ordinals(&numbering);
    if (!settings_may_act(&plan->settings))
        REQUIRE(!plan->view &&
                (numbering.state == NUMBERING_NATIVE || numbering.state == NUMBERING_BROKEN));
    else if (given_count < 0)
        check_devices(plan, &numbering, devices);

    chooser_make(arena, plan, numbering.count, &numbering.findings);
    REQUIRE(!numbering.findings || plan->settings.mode != MODE_OFF);
    check_findings(numbering.findings);
}

void fuzz(char *bytes, size_t size)
{
    char *const *input = lines_of(bytes, size);
    const char *name = environment_get(input, "vendor");
    const struct vendor *vendor = vendor_find(name ? name : "amd");
    struct plan_inputs inputs = {.vendor = vendor ? vendor : &unknown_vendor,
                                 .machine = machine_of(input)};
    char *const *at_start = repair(input, inputs.vendor, inputs.machine);
    struct mask_plan plan;

    inputs.started_with = environment_masks(arena, at_start);
    inputs.environment = run_main(at_start);
    REQUIRE(mask_plan_make(arena, &inputs, &plan) == 0);
    count_devices(&plan, input);
}
