/* Turns the options of run and env into an environment, and asks the machine where it must. */

#include <unistd.h>

#include "cli/run/run.h"
#include "core/plan/mask_plan.h"
#include "probe/detect.h"
#include "probe/probe.h"
#include "util/log.h"
#include "util/machine.h"

/* As the shim writes them, since these too end up in the logs of jobs with many ranks and nodes. */
void launch_print_findings(struct arena *arena, const struct finding *findings)
{
    struct logger logger = settings_read(arena, environ, NULL).logger;

    for (const struct finding *finding = findings; finding; finding = finding->next) {
        struct log_entry entry = {finding_name(finding->code), finding->message, finding->fix};

        if (!log_to_file(arena, &logger, &entry))
            log_to_stderr(arena, &logger, &entry);
    }
}

void launch_report(struct arena *arena, const struct launch *launch, const struct finding *findings)
{
    struct settings settings = settings_read(arena, launch->environment, NULL);

    if (settings.log != LOG_QUIET && settings.mode != MODE_OFF)
        launch_print_findings(arena, findings);
}

static struct obstacle vendor_missing(struct arena *arena, const struct detection *detection)
{
    const char *cause = "this machine shows no accelerator";

    if (detection->vendor)
        cause = text_join(arena, "it could be ", detection->vendor->name, "");
    FOR_EACH_VENDOR (vendor)
        if (detection->rivals & vendor_bit(vendor))
            cause = text_join(arena, cause, " or ", vendor->name);
    return (struct obstacle){
        .status = STATUS_LAUNCH_TROUBLE,
        .reason = text_format(arena, "cannot tell the vendor: %s; name it with --vendor", cause),
        .may_pass = detection->basis < DETECTED_NODES,
    };
}

/* The shim narrows such a rank's mask before the runtime can be counted, and so cannot wrap. */
static bool rank_lacks_list(struct arena *arena, const struct vendor *vendor,
                            char *const *environment)
{
    struct plan_inputs inputs = {
        .vendor = vendor, .environment = environment, .machine = &this_machine};
    struct mask_plan plan;

    return vendor_has_handles(vendor) && mask_plan_predict(arena, &inputs, &plan) == 0 &&
           plan.is_narrowed && !plan.layers.winner;
}

/* Detection looks through directories, which would double the cost of an ordinary launch. */
static bool vendor_matters(struct arena *arena, char *const *environment)
{
    struct plan_inputs inputs = {.environment = environment, .machine = &this_machine};
    struct mask_plan plan;

    if (!environment_masks(arena, environment))
        return false;
    FOR_EACH_VENDOR (vendor) {
        inputs.vendor = vendor;
        if (mask_plan_predict(arena, &inputs, &plan) < 0 || plan.settings.vendor ||
            findings_refuse(plan.findings) ||
            findings_refuse(plan.deferred[DEFERRED_CONFLICT].findings) ||
            findings_refuse(plan.deferred[DEFERRED_BOUNDS].findings) ||
            (plan.is_narrowed && vendor_has_devices(vendor, &this_machine)))
            return true;
    }
    return false;
}

/* Under no mask; 0 if the runtime does not tell. */
static int count_devices(struct arena *arena, const struct vendor *vendor)
{
    const struct probe_request request = {.vendor = vendor, .timeout_ms = PROBE_DEFAULT_TIMEOUT_MS};
    struct probe probe;

    return probe_runtime(arena, &request, &probe) == 0 && probe.outcome == PROBE_ANSWERED
               ? probe.answer.count
               : 0;
}

struct obstacle launch_try(struct arena *arena, struct launch_request request,
                           const struct expectation *expectation, struct launch *launch)
{
    char **environment = environment_edit(arena, request.environment, request.settings);
    bool writes = request.list || request.ray;
    struct detection detection = {0};
    struct machine machine = this_machine;

    if (writes || expectation->asked || vendor_matters(arena, environment))
        detection = detect_vendor(arena, environment);
    request.vendor = detection.rivals ? NULL : detection.vendor;
    request.machine = &machine;
    if (detection.basis == DETECTED_SETTING)
        machine.assumed = detection.vendor;
    if (!request.vendor && (writes || (expectation->asked && detection.basis >= DETECTED_NODES)))
        return vendor_missing(arena, &detection);

    if (request.vendor && !request.list && rank_lacks_list(arena, request.vendor, environment)) {
        int count = count_devices(arena, request.vendor);

        request.list = count ? text_format(arena, "0-%d", count - 1) : NULL;
    }

    int status = launch_make(arena, &request, launch);
    if (status == 0 && launch->needs_device_count) {
        machine.device_count = count_devices(arena, request.vendor);
        status = launch_make(arena, &request, launch);
    }
    if (status < 0)
        return (struct obstacle){.status = STATUS_LAUNCH_TROUBLE, .reason = "cannot go on"};
    if (findings_refuse(launch->findings))
        return (struct obstacle){
            .status = STATUS_REFUSED,
            .reason = "the mask is refused",
            .findings = launch->findings,
        };
    if (!expectation->asked)
        return (struct obstacle){0};
    return expectation_check(arena, expectation, request.vendor, launch->environment);
}
