#include "probe/prediction.h"

#include <errno.h>

#include "core/repair.h"
#include "util/machine.h"

int prediction_plan(struct arena *arena, const struct probe_request *request,
                    const struct machine *machine, struct prediction *prediction)
{
    struct edit *repairs = NULL;
    int status = repair_environment(arena, request->environment, machine, &repairs);

    *prediction =
        (struct prediction){.environment = environment_edit(arena, request->environment, repairs)};
    if (status < 0 || !prediction->environment)
        return -ENOMEM;

    const struct plan_inputs inputs = {
        .vendor = request->vendor,
        .environment = prediction->environment,
        .started_with = prediction->environment,
        .machine = machine,
    };
    return mask_plan_make(arena, &inputs, &prediction->plan);
}

/* A runtime that gave no answer leaves the core nothing to number. */
static int record_failure(struct arena *arena, struct prediction *prediction)
{
    struct finding **findings = &prediction->numbering.findings;
    const struct finding *failure = prediction->probe.failure;

    prediction->numbering.state = NUMBERING_BROKEN;
    findings_copy(arena, findings, prediction->plan.findings);
    findings_add(arena, findings, failure->code, failure->message, failure->fix);
    return arena_status(arena);
}

int prediction_number(struct arena *arena, struct prediction *prediction)
{
    if (findings_refuse(prediction->plan.findings))
        return numbering_make(arena, &prediction->plan, NULL, &prediction->numbering);
    if (prediction->probe.outcome != PROBE_ANSWERED && prediction->probe.outcome != PROBE_FAILED)
        return record_failure(arena, prediction);
    return numbering_make(arena, &prediction->plan, &prediction->probe.answer,
                          &prediction->numbering);
}

int prediction_make(struct arena *arena, const struct probe_request *request,
                    struct prediction *prediction)
{
    int status = prediction_plan(arena, request, &this_machine, prediction);

    if (status == 0 && !findings_refuse(prediction->plan.findings)) {
        struct probe_request settled = *request;

        settled.environment =
            environment_edit(arena, prediction->environment, prediction->plan.view);
        status = probe_runtime(arena, &settled, &prediction->probe);
    }
    return status < 0 ? status : prediction_number(arena, prediction);
}
