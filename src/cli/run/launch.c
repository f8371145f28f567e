#include "cli/run/launch.h"

#include <unistd.h>

#include "cli/run/expect.h"
#include "cli/run/preload.h"
#include "core/plan/mask_plan.h"
#include "probe/detect.h"
#include "probe/probe.h"
#include "util/log.h"
#include "util/machine.h"

/* As the shim writes them, since these too end up in the logs of jobs with many ranks and nodes. */
static void print_findings(struct arena *arena, const struct finding *findings)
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
        print_findings(arena, findings);
}

/* The shim would go on with the default. A flag's mistake is better stopped here. */
static const char *read_setting(const struct invocation *invocation, int flag, const char *variable,
                                const char *choices, struct edit **settings)
{
    struct arena *arena = invocation->arena;
    const char *typed = invocation->values[flag];
    struct finding *findings = NULL;

    if (!typed)
        return NULL;

    char *alone[] = {(char *)text_join(arena, variable, "=", typed), NULL};
    settings_read(arena, alone, &findings);
    if (findings || text_means(typed, ""))
        return text_format(arena, "--%s \"%s\" is not %s", invocation->command->flags[flag].name,
                           text_escape(arena, typed), choices);
    edits_set(arena, settings, variable, typed);
    return NULL;
}

/* Returns what is wrong with the flags, or NULL. */
static const char *read_settings(const struct invocation *invocation, struct edit **settings)
{
    const char *name = invocation->values[LAUNCH_VENDOR];
    const struct vendor *vendor = name ? vendor_find(name) : NULL;

    if (name && text_means(name, ""))
        return "--vendor needs a name; visshim platform --all lists them";
    if (name)
        edits_set(invocation->arena, settings, "VISSHIM_VENDOR", vendor ? vendor->name : name);
    if (invocation->values[LAUNCH_RELATIVE])
        edits_set(invocation->arena, settings, "VISSHIM_MASKS", "relative");
    expectation_consume(invocation->arena, settings);

    const char *problem =
        read_setting(invocation, LAUNCH_MODE, "VISSHIM_MODE", LAUNCH_MODES, settings);
    if (!problem)
        problem =
            read_setting(invocation, LAUNCH_REFUSAL, "VISSHIM_REFUSAL", "fail or exit", settings);
    if (problem)
        return problem;
    return read_setting(invocation, LAUNCH_DEVICE, "VISSHIM_DEVICE", LAUNCH_DEVICES, settings);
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

static struct obstacle try_request(struct arena *arena, struct launch_request request,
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

static struct obstacle try_launch(const struct invocation *invocation,
                                  const struct expectation *expectation, struct launch *launch)
{
    struct edit *settings = NULL;
    const char *problem = read_settings(invocation, &settings);
    struct launch_request request = {
        .environment = environ,
        .settings = settings,
        .list = invocation->values[LAUNCH_VISIBLE],
        .list_source = "--visible",
        .ray = invocation->values[LAUNCH_RAY] != NULL,
        .shim_path = problem ? NULL : launch_find_shim(invocation->arena, &problem),
    };

    if (!request.shim_path)
        return (struct obstacle){.status = STATUS_LAUNCH_TROUBLE, .reason = problem};
    return try_request(invocation->arena, request, expectation, launch);
}

int launch_prepare(const struct invocation *invocation, struct launch *launch)
{
    struct expectation expectation;
    int status = expectation_read(invocation, LAUNCH_EXPECT, LAUNCH_WAIT, &expectation);

    if (status != 0)
        return status;

    /* Each try starts afresh, since a late driver changes even the vendor and the repairs. */
    struct obstacle obstacle = try_launch(invocation, &expectation, launch);
    while (expectation_wait(invocation, &expectation, &obstacle)) {
        arena_release(invocation->arena);
        obstacle = try_launch(invocation, &expectation, launch);
    }
    if (obstacle.status == 0) {
        launch_report(invocation->arena, launch, launch->findings);
        return 0;
    }
    print_findings(invocation->arena, obstacle.findings);
    command_fail(invocation, "%s", obstacle.reason);
    return obstacle.status;
}
