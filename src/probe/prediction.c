#include "probe/prediction.h"

#include <errno.h>

#include "core/repair.h"
#include "util/machine.h"

int survey_settle(struct arena *arena, const struct probe_request *request,
                  const struct machine *machine, struct survey *survey)
{
    struct edit *repairs = NULL;
    int status = repair_environment(arena, request->environment, machine, &repairs);

    *survey =
        (struct survey){.environment = environment_edit(arena, request->environment, repairs)};
    if (status < 0 || !survey->environment)
        return -ENOMEM;

    const struct situation situation = {
        .vendor = request->vendor,
        .environment = survey->environment,
        .started_with = survey->environment,
        .machine = machine,
    };
    return settlement_make(arena, &situation, &survey->settlement);
}

/* A runtime that gave no answer leaves the core nothing to number. */
static int record_failure(struct arena *arena, struct survey *survey)
{
    struct finding **findings = &survey->numbering.findings;
    const struct finding *failure = survey->probe.failure;

    survey->numbering.state = NUMBERING_BROKEN;
    findings_copy(arena, findings, survey->settlement.findings);
    findings_add(arena, findings, failure->code, failure->message, failure->fix);
    return arena_status(arena);
}

int survey_number(struct arena *arena, struct survey *survey)
{
    if (findings_refuse(survey->settlement.findings))
        return numbering_make(arena, &survey->settlement, NULL, &survey->numbering);
    if (survey->probe.outcome != PROBE_ANSWERED && survey->probe.outcome != PROBE_FAILED)
        return record_failure(arena, survey);
    return numbering_make(arena, &survey->settlement, &survey->probe.answer, &survey->numbering);
}

int survey_make(struct arena *arena, const struct probe_request *request, struct survey *survey)
{
    int status = survey_settle(arena, request, &this_machine, survey);

    if (status == 0 && !findings_refuse(survey->settlement.findings)) {
        struct probe_request settled = *request;

        settled.environment = environment_edit(arena, survey->environment, survey->settlement.view);
        status = probe_runtime(arena, &settled, &survey->probe);
    }
    return status < 0 ? status : survey_number(arena, survey);
}
