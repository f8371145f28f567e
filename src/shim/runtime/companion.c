/*
 * A program that calls hsa_init() without HIP gets past HIP_VISIBLE_DEVICES. MPI libraries do so
 * only to find their peers, so only OpenMP's offload plugins and the program itself are reported.
 * The program may still load HIP later, so its finding waits until it exits.
 */
#include <sys/auxv.h>

#include "shim/runtime/runtime.h"
#include "util/kernel.h"

/* atexit() needs __dso_handle from the C start files, which the shim is linked without. */
extern int __cxa_atexit(void (*handler)(void *), void *argument, void *owner);

struct pending_findings {
    const struct runtime_plan *planned;
    struct finding *findings;
    pid_t pid;
};

struct agent_tally {
    const struct lower_layer *layer;
    int (*agent_info)(uint64_t, int, int *);
    int devices;
};

bool companion_is_watched(const struct interface *api)
{
    return text_equal(api->companions[1].entry_point, OPENCL_ENTRY_POINT);
}

static bool has_runtime(const struct vendor *vendor)
{
    FOR_EACH_LIBRARY (library)
        if (library->api == vendor->apis[0] && !library->is_companion)
            return true;
    return false;
}

static int count_agent(uint64_t agent, void *context)
{
    struct agent_tally *tally = context;
    int kind = -1;

    tally->agent_info(agent, tally->layer->kind_attribute, &kind);
    tally->devices += kind == tally->layer->kind_of_device;
    return 0;
}

static int count_devices(const struct library *library, const struct lower_layer *layer)
{
    typedef int each_agent(int (*)(uint64_t, void *), void *);
    each_agent *each = (each_agent *)library_function(library, layer->each_agent);
    struct agent_tally tally = {
        .layer = layer,
        .agent_info = (int (*)(uint64_t, int, int *))library_function(library, layer->agent_info),
    };

    if (each && tally.agent_info)
        each(count_agent, &tally);
    return tally.devices;
}

static void report_pending(void *context)
{
    const struct pending_findings *pending = context;
    const struct mask_plan *plan = &pending->planned->plan;

    if (pending->pid == kernel_process_id() && !has_runtime(plan->inputs.vendor))
        report_findings(&plan->settings, pending->findings);
}

/* This acts only on the first hsa_init(), because the finding's memory is never freed. */
static void report_at_exit(const struct call *call, const char *file, int count)
{
    static _Atomic bool is_taken;
    static struct pending_findings pending;
    static struct arena arena;

    if (atomic_exchange(&is_taken, true))
        return;
    pending = (struct pending_findings){plan_prepare(call->library, LOOK_CLOSELY),
                                        .pid = kernel_process_id()};
    if (pending.planned)
        bypass_check_count(&arena, &pending.findings, &pending.planned->plan, file, count);
    if (pending.findings)
        __cxa_atexit(report_pending, &pending, NULL);
}

static bool start_lower_layer(struct arena *arena, const struct call *call,
                              const struct mask_plan *plan, int *result)
{
    const struct lower_layer *layer = plan->inputs.vendor->lower_layer;
    struct finding *findings = NULL;

    if (!layer || !plan->layers.winner || has_runtime(plan->inputs.vendor))
        return false;

    const char *file = mapping_file_at(arena, call->caller);
    bool is_offloader = file && bypass_is_offloader(layer, file);
    if (!file || (!is_offloader &&
                  !text_equal(file, mapping_file_at(arena, (const void *)getauxval(AT_PHDR)))))
        return false;

    /* Otherwise HSA's getenv() would count as HIP's start, and make HIP's mask final too. */
    thread_leave();
    *result = ((int (*)(void))call->hook->real)();

    int count = *result ? 0 : count_devices(call->library, layer);
    if (is_offloader)
        bypass_check_count(arena, &findings, plan, file, count);
    else if (count)
        report_at_exit(call, file, count);
    report_findings(&plan->settings, findings);
    return true;
}

static void enter_opencl(struct arena *arena, const struct call *call, const struct mask_plan *plan)
{
    struct library_state state = {.plan = plan};
    struct finding *findings = NULL;

    if (plan->inputs.vendor->lower_layer) {
        bypass_check_sibling(arena, &findings, plan);
        report_findings(&plan->settings, findings);
    } else if (call->api->reads_mask_at_load && findings_refuse(plan->findings)) {
        /* No other call of an OpenCL program is hooked, so a refusal must end it here. */
        numbering_make(arena, plan, &(struct count_result){.api = call->api}, &state.numbering);
        start_exit_if_refused(call, &state);
    }
}

bool companion_enter(const struct call *call, int *result)
{
    KEEP_ERRNO;
    SCRATCH_ARENA(arena);
    struct runtime_plan *planned = plan_prepare(call->library, LOOK_CLOSELY);
    bool is_on = planned && planned->plan.settings.mode != MODE_OFF;
    bool has_called = false;

    if (is_on && text_equal(call->hook->name, OPENCL_ENTRY_POINT))
        enter_opencl(&arena, call, &planned->plan);
    else if (is_on)
        has_called = start_lower_layer(&arena, call, &planned->plan, result);
    plan_release(planned);
    return has_called;
}
