/* Turns the options of run and env into an environment. It asks the runtime only if it must. */
#include <unistd.h>

#include "cli/doctor/device_order.h"
#include "cli/run/run.h"
#include "probe/detect.h"

void launch_print_findings(struct arena *arena, const struct finding *findings)
{
    struct logger logger = settings_read(arena, environ, NULL).logger;

    for (const struct finding *finding = findings; finding; finding = finding->next) {
        struct log_entry entry = {finding_name(finding->code), finding->message,
                                  fix_text(arena, &finding->fix)};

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
        .may_retry = detection->basis < DETECTED_NODES,
    };
}

/*
 * With --device rank on Intel and no mask, the shim must pick a device before it can count them, so
 * rank 5 of 4 devices would get none. We count here and write the full list as the mask.
 */
static bool rank_lacks_list(struct arena *arena, const struct vendor *vendor,
                            char *const *environment)
{
    struct plan_inputs inputs = {
        .vendor = vendor, .environment = environment, .machine = &this_machine};
    struct mask_plan plan;

    return vendor_has_handles(vendor) && mask_plan_predict(arena, &inputs, &plan) == 0 &&
           plan.is_narrowed && !plan.layers.winner;
}

/*
 * Detecting the vendor takes some 700 system calls. A plain `visshim run` needs it only if the
 * inherited mask would be refused or rewritten for some vendor, or if it runs inside another
 * `visshim run`, whose allocation may not cover that vendor.
 */
static bool vendor_matters(struct arena *arena, char *const *environment)
{
    struct plan_inputs inputs = {.environment = environment, .machine = &this_machine};
    struct mask_plan plan;

    if (!environment_masks(arena, environment))
        return false;
    if (environment_get(environment, ALLOCATION_VARIABLE))
        return true;
    FOR_EACH_VENDOR (vendor) {
        inputs.vendor = vendor;
        if (mask_plan_predict(arena, &inputs, &plan) < 0 || plan.settings.vendor ||
            findings_refuse(plan.findings) || plan.relative_devices.count || plan.needs_uuids ||
            launch_narrows(&plan) || findings_refuse(plan.deferred) ||
            (plan.is_narrowed && vendor_has_devices(vendor, &this_machine)))
            return true;
    }
    return false;
}

static struct obstacle make_launch(struct arena *arena, const struct launch_request *request,
                                   struct machine *machine, struct launch *launch)
{
    int status = launch_make(arena, request, launch);

    if (status == 0 && launch->needs_device_list) {
        prediction_list_devices(
            arena,
            (struct probe_request){.vendor = request->vendor, .environment = launch->environment},
            machine);
        status = launch_make(arena, request, launch);
    }
    if (status < 0)
        return obstacle_trouble("out of memory");
    return findings_refuse(launch->findings) ? obstacle_refusal(launch->findings)
                                             : (struct obstacle){0};
}

/* First checks the inherited mask as it is. Then picks this rank's device, and makes the launch. */
static struct obstacle make_for_rank(struct arena *arena, struct launch_request request,
                                     struct machine *machine, struct launch *launch)
{
    bool closest = text_equal_loosely(request.list, "closest");
    struct finding *findings = NULL;
    struct mask chosen;

    request.list = NULL;

    struct obstacle obstacle = make_launch(arena, &request, machine, launch);
    const struct plan_inputs inherited = {
        .vendor = request.vendor, .environment = launch->environment, .machine = machine};

    if (!obstacle.status)
        obstacle = rank_choose(arena, &inherited, closest, &chosen, &findings);
    if (obstacle.status)
        return obstacle;
    request.chosen = &chosen;
    obstacle = make_launch(arena, &request, machine, launch);
    findings_copy(arena, &launch->findings, findings);
    return obstacle;
}

struct obstacle launch_try(struct arena *arena, struct launch_request request,
                           const struct expectation *expectation, struct launch *launch)
{
    char **environment = environment_edit(arena, request.environment, request.settings);
    bool writes = request.list || request.ray;
    bool is_typed = request.list && !request.chosen && !list_is_by_rank(request.list);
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
        prediction_list_devices(
            arena, (struct probe_request){.vendor = request.vendor, .environment = environment},
            &machine);
        if (machine.device_count > 0)
            request.list = text_format(arena, "0-%d", machine.device_count - 1);
    }

    struct obstacle obstacle = list_is_by_rank(request.list)
                                   ? make_for_rank(arena, request, &machine, launch)
                                   : make_launch(arena, &request, &machine, launch);
    if (!obstacle.status && is_typed)
        device_order_check_launch(arena, request.vendor, launch->environment, &launch->findings);
    if (obstacle.status || !expectation->asked)
        return obstacle;
    return expectation_check(arena, expectation, request.vendor, launch->environment);
}
