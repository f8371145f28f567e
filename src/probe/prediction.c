#include "probe/prediction.h"

/* A runtime that gave no answer leaves the core nothing to number. */
static int record_failure(struct arena *arena, struct prediction *prediction)
{
    prediction->numbering.state = NUMBERING_BROKEN;
    findings_copy(arena, &prediction->numbering.findings, prediction->plan.findings);
    findings_copy(arena, &prediction->numbering.findings, prediction->probe.failure);
    return arena_status(arena);
}

static int conclude(struct arena *arena, struct prediction *prediction)
{
    const struct probe *probe = &prediction->probe;

    if (probe->outcome != PROBE_ANSWERED && probe->outcome != PROBE_FAILED)
        return record_failure(arena, prediction);
    return numbering_make(arena, &prediction->plan, &probe->answer, &prediction->numbering);
}

int prediction_make(struct arena *arena, const struct probe_request *request,
                    const struct machine *machine, probe_function *ask,
                    struct prediction *prediction)
{
    const struct plan_inputs inputs = {
        .vendor = request->vendor, .environment = request->environment, .machine = machine};
    struct mask_plan *plan = &prediction->plan;
    struct probe *probe = &prediction->probe;

    *prediction = (struct prediction){0};
    int status = mask_plan_predict(arena, &inputs, plan);

    if (status == 0 && !findings_refuse(plan->findings)) {
        struct probe_request planned = *request;

        planned.environment = prediction->view =
            environment_edit(arena, plan->inputs.environment, plan->view);
        status = ask(arena, &planned, probe);
    }
    if (status < 0)
        return status;
    return conclude(arena, prediction);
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
    return status < 0 ? status : conclude(arena, prediction);
}
