/* Joins the core's plan for a mask with a probe of the runtime, as the shim does in a program. */
#include "probe/prediction.h"

static int number_devices(struct arena *arena, struct prediction *prediction)
{
    const struct probe *probe = &prediction->probe;

    if (probe->outcome == PROBE_ANSWERED || probe->outcome == PROBE_FAILED)
        return numbering_make(arena, &prediction->plan, &probe->answer, &prediction->numbering);
    /* The runtime gave no usable answer, so there are no devices to number. */
    prediction->numbering.state = NUMBERING_BROKEN;
    findings_copy(arena, &prediction->numbering.findings, prediction->plan.findings);
    findings_copy(arena, &prediction->numbering.findings, probe->failure);
    return arena_status(arena);
}

void prediction_list_devices(struct arena *arena, struct probe_request request,
                             struct machine *machine)
{
    struct probe probe;

    request.describe = true;
    request.environment = environment_without_masks(arena, request.environment, request.vendor);
    if (probe_runtime(arena, &request, &probe) < 0 || probe.outcome != PROBE_ANSWERED)
        return;

    const char **uuids =
        probe.devices ? arena_alloc(arena, (size_t)(probe.answer.count + 1) * sizeof *uuids) : NULL;
    for (int physical = 0; uuids && physical < probe.answer.count; physical++)
        uuids[physical] = probe.devices[physical].uuid;
    machine->device_count = probe.answer.count;
    machine->device_uuids = uuids;
}

int prediction_plan(struct arena *arena, struct plan_inputs inputs,
                    const struct probe_request *request, struct mask_plan *plan)
{
    int status = mask_plan_predict(arena, &inputs, plan);
    struct machine *listed = plan->needs_uuids ? arena_alloc(arena, sizeof *listed) : NULL;

    if (!listed)
        return status;
    *listed = *inputs.machine;
    prediction_list_devices(arena, *request, listed);
    inputs.machine = listed;
    return mask_plan_predict(arena, &inputs, plan);
}

int prediction_make(struct arena *arena, const struct probe_request *request,
                    const struct machine *machine, struct prediction *prediction)
{
    const struct plan_inputs inputs = {
        .vendor = request->vendor, .environment = request->environment, .machine = machine};
    struct mask_plan *plan = &prediction->plan;
    struct probe *probe = &prediction->probe;

    *prediction = (struct prediction){0};
    int status = prediction_plan(arena, inputs, request, plan);

    if (status == 0 && !findings_refuse(plan->findings)) {
        struct probe_request planned = *request;

        planned.environment = prediction->view =
            environment_edit(arena, plan->inputs.environment, plan->view);
        status = probe_runtime(arena, &planned, probe);
    }
    if (status < 0)
        return status;
    return number_devices(arena, prediction);
}

int prediction_revise(struct arena *arena, const struct probe_request *request,
                      const int *unmasked_count, struct prediction *prediction)
{
    const struct plan_inputs inputs = {
        .vendor = request->vendor,
        .environment = request->environment,
        .machine = prediction->plan.inputs.machine,
        .unmasked_count = unmasked_count,
    };
    int status = mask_plan_predict(arena, &inputs, &prediction->plan);

    prediction->numbering = (struct numbering){0};
    return status < 0 ? status : number_devices(arena, prediction);
}
