/* Asks the runtime with the shim's mask, the typed mask and no mask, and compares the answers. */
#include "cli/doctor/result.h"

#include "cli/command.h"
#include "cli/doctor/device_order.h"
#include "core/bind/finding_calls.h"
#include "core/findings/check.h"

static const struct device undescribed;

static char *const *undo_repairs(struct arena *arena, char *const *environment)
{
    struct edit *edits = NULL;

    for (struct written_note *note = written_read(arena, environment); note; note = note->next)
        if (note->reason != WRITTEN_LAUNCHED)
            edits_set(arena, &edits, note->name, note->typed);
    return environment_edit(arena, environment, edits);
}

static char *const *remove_masks(struct arena *arena, const struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    char *const *view = environment_edit(arena, plan->inputs.environment, plan->view);

    if (plan->stops_runtime)
        view = environment_with(arena, view, vendor->order_variable, NULL);
    return environment_without_masks(arena, view, vendor);
}

/* Probes under @p environment. A driver starts slowly, so it reuses the prediction if it can. */
static int probe_under(const struct doctor_result *result, char *const *environment,
                       struct probe *probe)
{
    const struct prediction *prediction = &result->prediction;
    struct probe_request request = *result->request;

    request.environment = environment;
    if (!prediction->view || !vendor_views_match(request.vendor, environment, prediction->view))
        return probe_runtime(result->arena, &request, probe);
    *probe = prediction->probe;
    return 0;
}

/* Whether asking under another mask could give another answer, in reasonable time. */
static bool is_worth_asking_again(const struct probe *probe)
{
    return probe->outcome != PROBE_NO_RUNTIME && probe->outcome != PROBE_UNLOADABLE &&
           probe->outcome != PROBE_HUNG;
}

static int ask_unmasked(struct arena *arena, struct doctor_result *result)
{
    struct prediction *prediction = &result->prediction;
    int status = 0;

    result->unmasked = prediction->probe;
    if (is_worth_asking_again(&prediction->probe))
        status = probe_under(result, remove_masks(arena, &prediction->plan), &result->unmasked);
    if (status < 0 || result->unmasked.failure || !prediction->numbering.findings)
        return status;
    return prediction_revise(arena, result->request,
                             must_copy(arena, &result->unmasked.answer.count, sizeof(int)),
                             prediction);
}

/* Adds @p finding. It replaces an earlier finding with the same code. */
static void put_finding(struct arena *arena, struct doctor_result *result, struct finding finding)
{
    struct finding **place = &result->findings;

    while (*place && (*place)->code != finding.code)
        place = &(*place)->next;
    finding.next = *place ? (*place)->next : NULL;
    *place = must_copy(arena, &finding, sizeof finding);
}

/* If the runtime has no device even with no mask, reports why: no device nodes, or a bad driver. */
static void check_unmasked(struct arena *arena, struct doctor_result *result)
{
    const struct plan_inputs *inputs = &result->prediction.plan.inputs;
    const struct vendor *vendor = inputs->vendor;
    const struct probe *unmasked = &result->unmasked;
    const struct finding *failure = unmasked->failure;

    if (!failure && unmasked->answer.count > 0)
        return;

    bool is_real = !inputs->machine->assumed;
    const char *nodes = is_real ? vendor->detection.device_nodes : NULL;
    bool has_nodes = nodes && *files_matching(arena, "%s", nodes);
    bool lacks_nodes = advice_lacks_nodes(vendor, inputs->machine) ||
                       (is_real && !has_nodes && vendor_has_devices(vendor, inputs->machine));
    bool has_idle_nodes = !failure && has_nodes && !lacks_nodes;
    struct finding finding = {
        .code = FINDING_NO_DEVICE,
        .message = has_idle_nodes ? "the device nodes exist, but the runtime finds no device, even "
                                    "with no mask. The fault is in the driver or the runtime"
                                  : "the runtime finds no device, even with no mask, so a program "
                                    "fails or runs on the CPU",
        .fix.advice = vendor_driver_fix(arena, vendor),
    };

    if (failure) {
        const struct finding *masked = findings_find(result->findings, failure->code);
        const char *when = !masked && result->prediction.view ? "with no mask, " : "";

        finding.code = failure->code;
        finding.message = text_join(arena, when, (masked ? masked : failure)->message, "");
        finding.fix = (masked ? masked : failure)->fix;
    }
    /* A container without GPUs also lacks the driver's libcuda, so the runtime may fail there. */
    result->lacks_devices = lacks_nodes && (!failure || (unmasked->outcome == PROBE_FAILED &&
                                                         unmasked->answer.api != vendor->apis[0]));
    if (lacks_nodes &&
        (!failure || unmasked->outcome == PROBE_FAILED || unmasked->outcome == PROBE_UNLOADABLE)) {
        const char *advice = advice_for_container(arena, vendor);

        finding.message =
            text_format(arena,
                        "%s. The %s software is installed, but this machine has no device node for "
                        "it, as in a container that was started without its GPUs",
                        finding.message, vendor->name);
        if (unmasked->outcome == PROBE_UNLOADABLE)
            advice = text_join(arena, advice, ". Otherwise, ", finding.fix.advice);
        finding.fix.advice = advice;
    }
    put_finding(arena, result, finding);
    result->has_idle_nodes = has_idle_nodes;
    if (has_idle_nodes) {
        (void)nodes_check(arena, vendor, true, &result->findings);
        findings_drop_effects(&result->findings);
    }
}

/* The physical index of @p device, found by PCI address and UUID; else PHYSICAL_UNKNOWN. */
static int find_unmasked(const struct probe *unmasked, const struct device *device)
{
    return *device->uuid || *device->pci_address
               ? probe_find_device(unmasked, device->pci_address, device->uuid)
               : PHYSICAL_UNKNOWN;
}

static struct device_list devices_with_shim(struct arena *arena, const struct doctor_result *result)
{
    const struct prediction *prediction = &result->prediction;
    struct device_list list = devices_make(arena, prediction->numbering.count);

    for (int logical = 0; logical < list.count; logical++) {
        const struct device *device =
            prediction->probe.devices ? prediction_device(prediction, logical) : &undescribed;
        int physical = find_unmasked(&result->unmasked, device);

        if (physical == PHYSICAL_UNKNOWN)
            physical = numbering_to_physical(&prediction->plan, &prediction->numbering, logical);
        list.devices[logical] =
            (struct visible_device){physical < 0 ? PHYSICAL_UNKNOWN : physical, device};
    }
    return list;
}

int doctor_result_add_without_shim(struct doctor_result *result)
{
    const struct device_list *with_shim = &result->with_shim;
    struct probe probe;

    if (result->request->is_assumed || !is_worth_asking_again(&result->unmasked))
        return 0;

    int status = probe_under(result, result->typed, &probe);
    if (status < 0)
        return status;

    int count = probe.devices ? probe.answer.count : 0;
    struct device_list list = devices_make(result->arena, count);
    bool differs = count != with_shim->count ||
                   (probe.failure != NULL) != (result->prediction.probe.failure != NULL) ||
                   result->prediction.numbering.state == NUMBERING_REFUSED;

    for (int logical = 0; logical < count; logical++) {
        int physical = find_unmasked(&result->unmasked, &probe.devices[logical]);

        list.devices[logical] = (struct visible_device){physical, &probe.devices[logical]};
        differs = differs || (physical != PHYSICAL_UNKNOWN &&
                              physical != with_shim->devices[logical].physical);
    }
    result->differs_without_shim = differs;
    result->without_shim = list;
    result->failure_without_shim = probe.failure;
    return 0;
}

/* Copies the prediction's findings, and replaces any advice that only says "run visshim doctor". */
static void take_findings(struct arena *arena, struct doctor_result *result)
{
    const struct finding *failure = result->prediction.probe.failure;

    for (const struct finding *each = result->prediction.numbering.findings; each;
         each = each->next) {
        if (failure && failure->code == each->code)
            findings_append(arena, &result->findings, failure);
        else if (each->code == FINDING_MASK_IGNORED)
            findings_add(arena, &result->findings, each->code, each->message,
                         "visshim run -- COMMAND  # the mask holds only with the shim");
        else
            findings_append(arena, &result->findings, each);
    }
}

static void choose_default(struct arena *arena, struct doctor_result *result)
{
    const struct mask_plan *plan = &result->prediction.plan;
    const struct numbering *numbering = &result->prediction.numbering;

    result->chooser = chooser_make(arena, plan, numbering->count, &result->findings);
    if (result->chooser.preset >= numbering->count)
        finding_for_call(arena, &result->findings,
                         &(struct faulty_call){FINDING_BAD_ORDINAL, plan, numbering,
                                               &result->chooser, .number = result->chooser.preset});
}

static void check_mask_order(struct arena *arena, struct doctor_result *result)
{
    const struct mask_plan *plan = &result->prediction.plan;
    const struct mask *wanted = &plan->layers.devices;
    const struct device_list *visible = &result->with_shim;
    bool is_in_order = true;
    bool is_inside = true;

    /* If the registry knows that the runtime ignores the order, the plan has reported that. */
    if (!wanted->limits || wanted->has_names || plan->inputs.vendor->grammar.ignores_order ||
        !settings_may_act(&plan->settings))
        return;
    for (int logical = 0; logical < visible->count; logical++) {
        int place = mask_to_logical(wanted, visible->devices[logical].physical);

        is_in_order &= place == logical;
        is_inside &= place >= 0;
    }
    if (is_in_order)
        return;

    struct finding finding = {
        .code = is_inside ? FINDING_ORDER_IGNORED : FINDING_MASK_IGNORED,
        .variable = layers_variable(&plan->layers),
        .message = text_format(arena, "the runtime does not obey %s. It shows physical %s",
                               layers_describe(arena, &plan->layers),
                               devices_physical_list(arena, visible)),
        .fix = fix_set(arena, "VISSHIM_RENUMBER", "always"),
    };
    if (plan->inputs.vendor->driver_is_verified)
        finding.fix = fix_advice(
            "visshim platform --all  # set VISSHIM_VENDOR if the driver is another vendor's");
    findings_append(arena, &result->findings, &finding);
}

static void report_no_vendor(struct arena *arena, struct doctor_result *result)
{
    result->unmasked.outcome = result->prediction.probe.outcome = PROBE_NO_RUNTIME;
    settings_read(arena, result->request->environment, &result->findings);
    findings_add(arena, &result->findings, FINDING_NO_RUNTIME,
                 "this machine has no vendor's device node or runtime library, so programs run on "
                 "the CPU. A container gets both only if it is started with its GPUs",
                 "start a container with docker run --gpus all (NVIDIA) or --device. To check a "
                 "mask for another machine, run visshim doctor --assume nvidia:8");
}

int doctor_result_make(struct arena *arena, const struct probe_request *request,
                       const struct machine *machine, struct doctor_result *result)
{
    struct prediction *prediction = &result->prediction;

    *result =
        (struct doctor_result){arena, request, .typed = undo_repairs(arena, request->environment),
                               .chooser.preset = CHOICE_NONE};
    if (!request->vendor) {
        report_no_vendor(arena, result);
        return arena_status(arena);
    }

    int status = prediction_make(arena, request, machine, prediction);
    if (status < 0 || (status = ask_unmasked(arena, result)) < 0)
        return status;
    take_findings(arena, result);
    if (prediction->numbering.count > 0)
        choose_default(arena, result);
    check_unmasked(arena, result);
    result->with_shim = devices_with_shim(arena, result);
    check_mask_order(arena, result);
    device_order_check(arena, &prediction->plan.layers, &result->unmasked, &result->findings);
    return arena_status(arena);
}
