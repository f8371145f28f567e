#include "probe/prediction.h"

/* A runtime that gave no answer leaves the core nothing to number. */
static int record_failure(struct arena *arena, struct prediction *prediction)
{
    prediction->numbering.state = NUMBERING_BROKEN;
    findings_copy(arena, &prediction->numbering.findings, prediction->plan.findings);
    findings_copy(arena, &prediction->numbering.findings, prediction->probe.failure);
    return arena_status(arena);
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
        struct probe_request settled = *request;

        settled.environment = prediction->view =
            environment_edit(arena, plan->inputs.environment, plan->view);
        status = ask(arena, &settled, probe);
    }
    if (status < 0)
        return status;
    if (probe->outcome != PROBE_ANSWERED && probe->outcome != PROBE_FAILED)
        return record_failure(arena, prediction);
    return numbering_make(arena, plan, &probe->answer, &prediction->numbering);
}
