/* Reporting findings about a running program, and the lines of VISSHIM_LOG=info. */
#include "core/bind/finding_calls.h"
#include "shim/runtime/runtime.h"

/* True only the first time that it is called with this @p runtime and @p code. */
static bool is_first_report(struct runtime *runtime, enum finding_code code)
{
    return !runtime->reported[code] && !atomic_exchange(&runtime->reported[code], true);
}

static const char *describe_device(struct arena *arena, const struct library_state *state,
                                   int logical)
{
    const struct mask *devices = &state->plan->layers.devices;
    int physical = numbering_to_physical(state->plan, &state->numbering, logical);

    if (physical >= 0)
        return text_format(arena, "physical %d", physical);
    return logical < devices->count ? text_escape(arena, devices->entries[logical].name)
                                    : "unknown";
}

static void log_table(const struct call *call, const char *reason)
{
    SCRATCH_ARENA(arena);
    const struct library_state *state = call->state;
    const struct mask_plan *plan = state->plan;
    const struct settings *settings = &plan->settings;
    const struct vendor *vendor = plan->inputs.vendor;
    const char *mask = layers_describe(&arena, &plan->layers);
    const char *table = state->numbering.count ? "" : " no device";

    report_log(settings, LOG_INFO, "hooked %s (%s): vendor %s, going by %s",
               text_escape(&arena, call->library->object.path), call->api->name, vendor->name,
               reason);
    for (int logical = 0; logical < state->numbering.count; logical++)
        table = text_format(&arena, "%s%s device %d is %s", table, logical ? "," : "", logical,
                            describe_device(&arena, state, logical));
    report_log(settings, LOG_INFO, "under %s%s:%s", mask ? mask : "no mask",
               state->numbering.state == NUMBERING_TRANSLATED ? ", renumbered by visshim" : "",
               table);
    if (state->chooser.preset != CHOICE_NONE)
        report_log(settings, LOG_INFO, "%s chooses device %d", state->chooser.source,
                   state->chooser.preset);
    report_log(settings, LOG_DEBUG,
               "%d functions are hooked, and %s was the first to need a device",
               call->library->hook_count, text_escape(&arena, call->hook->name));
    for (const struct edit *edit = plan->view; edit; edit = edit->next)
        report_log(settings, LOG_DEBUG, "the runtime reads %s",
                   text_assignment(&arena, edit->name, edit->value));
}

void explain_start(const struct call *call, const char *reason)
{
    if (call->state->plan->settings.log >= LOG_INFO)
        log_table(call, reason);
    report_findings(&call->state->plan->settings, call->state->numbering.findings);
}

static void compare_masks(const struct call *call)
{
    struct runtime *runtime = call->state->runtime;
    const struct mask_plan *plan = call->state->plan;
    SCRATCH_ARENA(arena);
    char **now = environ_equals(plan->inputs.environment) ? NULL : environ_copy(&arena);
    const char *name = now ? mask_plan_changed_variable(&arena, plan, now) : NULL;

    if (name && !arena.failed && is_first_report(runtime, FINDING_LATE_MASK)) {
        const void *initialiser = runtime->initialiser;
        const char *file = mapping_file_at(&arena, initialiser);
        struct finding *findings = NULL;

        if (!file)
            file = runtime->is_inherited ? "the parent process" : "this process";
        finding_late_mask(&arena, &findings, plan, name, environment_get(now, name), file,
                          initialiser ? runtime->initialising_function : "its first call");
        report_findings(&plan->settings, findings);
    }
}

void explain_late_mask(const struct call *call, bool looks_closely)
{
    struct runtime *runtime = call->state->runtime;
    uint32_t changes = environ_mask_changes;

    if (runtime->reported[FINDING_LATE_MASK] ||
        (changes == runtime->checked_changes && !looks_closely))
        return;
    runtime->checked_changes = changes;

    uintptr_t digest = environ_digest();
    if (atomic_exchange(&runtime->checked_digest, digest) != digest)
        compare_masks(call);
}

void explain(const struct call *call, enum finding_code code, int number)
{
    const struct library_state *state = call->state;

    if (!is_first_report(state->runtime, code))
        return;

    SCRATCH_ARENA(arena);
    struct finding *found = NULL;
    const struct faulty_call faulty = {
        code,
        state->plan,
        &state->numbering,
        &state->chooser,
        call->api,
        .function = call->hook ? text_escape(&arena, call->hook->name) : NULL,
        .library = mapping_file_at(&arena, call->caller),
        .thread_id = thread_id(),
        .number = number,
    };

    finding_for_call(&arena, &found, &faulty);
    report_findings(&state->plan->settings, found);
}

/* `devices-hidden` and `bad-ordinal` have the same cause, so only the first of them is printed. */
void explain_no_device(const struct call *call, const struct runtime_plan *planned)
{
    SCRATCH_ARENA(arena);
    struct finding *found = NULL;

    if (call->function->role == ROLE_USES && !planned->plan.layers.devices.count &&
        !planned->runtime->reported[FINDING_BAD_ORDINAL])
        finding_devices_hidden(&arena, &found, &planned->plan, call->hook->name);
    if (found && is_first_report(planned->runtime, FINDING_BAD_ORDINAL))
        report_findings(&planned->plan.settings, found);
}

void explain_bound(const struct call *call, int logical)
{
    SCRATCH_ARENA(arena);

    report_log(&call->state->plan->settings, LOG_INFO,
               "bound thread %d to device %d (%s) before %s", thread_id(), logical,
               describe_device(&arena, call->state, logical),
               text_escape(&arena, call->hook->name));
}
