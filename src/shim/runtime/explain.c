#include "shim/runtime/explain.h"

#include <errno.h>

#include "core/bind/finding_calls.h"
#include "elf/loaded.h"
#include "shim/report/report.h"
#include "shim/runtime/environ.h"
#include "shim/runtime/thread.h"

struct explanation {
    struct arena arena;
    struct finding *findings;
    int saved_errno;
};

/* Returns false if this kind of finding has been told. */
static bool report_open(struct explanation *report, const struct call *call, enum finding_code code)
{
    _Atomic bool *reported = &call->state->runtime->reported[code];

    if (*reported || atomic_exchange(reported, true))
        return false;
    *report = (struct explanation){.saved_errno = errno};
    return true;
}

static void report_close(struct explanation *report, const struct call *call)
{
    report_findings(&call->state->plan->settings, report->findings);
    arena_release(&report->arena);
    errno = report->saved_errno;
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

static void log_table(struct arena *arena, const struct call *call, const char *reason)
{
    const struct library_state *state = call->state;
    const struct mask_plan *plan = state->plan;
    const struct settings *settings = &plan->settings;
    const struct vendor *vendor = plan->inputs.vendor;
    const char *mask = layers_describe(arena, vendor, &plan->layers);
    const char *table = state->numbering.count ? "" : " no device";

    report_log(settings, LOG_INFO, "hooked %s (%s): vendor %s, going by %s",
               text_escape(arena, call->library->object.path), call->api->name, vendor->name,
               reason);
    for (int logical = 0; logical < state->numbering.count; logical++)
        table = text_format(arena, "%s%s device %d is %s", table, logical ? "," : "", logical,
                            describe_device(arena, state, logical));
    report_log(settings, LOG_INFO, "under %s%s:%s", mask ? mask : "no mask",
               state->numbering.state == NUMBERING_TRANSLATED ? ", renumbered by visshim" : "",
               table);
    if (state->chooser.preset != CHOICE_NONE)
        report_log(settings, LOG_INFO, "%s chooses device %d", state->chooser.source,
                   state->chooser.preset);
    report_log(settings, LOG_DEBUG,
               "%d functions are hooked, and %s was the first to need a device",
               call->library->hook_count, text_escape(arena, call->hook->name));
    for (const struct edit *edit = plan->view; edit; edit = edit->next)
        report_log(settings, LOG_DEBUG, "the runtime reads %s",
                   text_assignment(arena, edit->name, edit->value));
}

void report_started(const struct call *call, const char *reason)
{
    const struct settings *settings = &call->state->plan->settings;
    struct arena arena = {0};

    if (settings->log >= LOG_INFO)
        log_table(&arena, call, reason);
    arena_release(&arena);
    report_findings(settings, call->state->numbering.findings);
}

static void tell_late_mask(const struct call *call, const char *name, const char *value)
{
    const struct runtime *runtime = call->state->runtime;
    const void *initialiser = runtime->initialiser;
    struct explanation report;

    if (!report_open(&report, call, FINDING_LATE_MASK))
        return;

    const char *file = mapping_file_at(&report.arena, initialiser);
    if (!file)
        file = runtime->is_inherited ? "the parent process" : "this process";
    finding_late_mask(&report.arena, &report.findings, call->state->plan, name, value, file,
                      initialiser ? runtime->initialising_function : "its first call");
    report_close(&report, call);
}

static void compare_masks(const struct call *call)
{
    const struct mask_plan *plan = call->state->plan;
    int saved_errno = errno;
    struct arena arena = {0};
    char **now = environ_equals(plan->inputs.environment) ? NULL : environ_copy(&arena);
    const char *name = now ? mask_plan_changed_variable(&arena, plan, now) : NULL;

    if (name && !arena.failed)
        tell_late_mask(call, name, environment_get(now, name));
    arena_release(&arena);
    errno = saved_errno;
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

void explain_bad_ordinal(const struct call *call, int logical)
{
    struct explanation report;

    if (!report_open(&report, call, FINDING_BAD_ORDINAL))
        return;
    finding_bad_ordinal(&report.arena, &report.findings, call->state->plan, &call->state->numbering,
                        call->hook->name, logical);
    report_close(&report, call);
}

void explain_bad_preset(const struct call *call)
{
    struct explanation report;

    if (!report_open(&report, call, FINDING_BAD_ORDINAL))
        return;
    finding_bad_preset(&report.arena, &report.findings, call->state->plan, &call->state->numbering,
                       &call->state->chooser);
    report_close(&report, call);
}

void explain_unbound_thread(const struct call *call, int logical)
{
    struct explanation report;

    if (!report_open(&report, call, FINDING_UNBOUND_THREAD))
        return;
    finding_unbound_thread(&report.arena, &report.findings, call->api, call->hook->name, logical);
    report_close(&report, call);
}

void explain_thread_moved(const struct call *call, int logical)
{
    struct explanation report;

    if (!report_open(&report, call, FINDING_THREAD_MOVED))
        return;
    finding_thread_moved(&report.arena, &report.findings, call->hook->name, logical, thread_id());
    report_close(&report, call);
}

void explain_stray_context(const struct call *call, int logical, const char *function,
                           const void *caller)
{
    const struct library_state *state = call->state;
    struct explanation report;

    if (!report_open(&report, call, FINDING_STRAY_CONTEXT))
        return;
    finding_stray_context(&report.arena, &report.findings, state->plan, &state->numbering,
                          &state->chooser, logical, function,
                          mapping_file_at(&report.arena, caller));
    report_close(&report, call);
}

void explain_failed_binding(const struct call *call, int error)
{
    struct explanation report;

    /* `forked` has given the cause. */
    if (call->state->runtime->is_inherited || !report_open(&report, call, FINDING_RUNTIME_ERROR))
        return;
    finding_runtime_error(&report.arena, &report.findings, call->state->plan,
                          "binding a thread to its device", error);
    report_close(&report, call);
}

void explain_no_rank(const struct call *call)
{
    struct explanation report;

    if (!report_open(&report, call, FINDING_BAD_SETTING))
        return;
    finding_no_rank(&report.arena, &report.findings);
    report_close(&report, call);
}

void explain_forked(const struct call *call)
{
    struct explanation report;

    if (!report_open(&report, call, FINDING_FORKED))
        return;
    finding_forked(&report.arena, &report.findings, call->hook->name);
    report_close(&report, call);
}

void explain_bound(const struct call *call, int logical)
{
    const struct settings *settings = &call->state->plan->settings;

    struct explanation report = {.saved_errno = errno};
    report_log(settings, LOG_INFO, "bound thread %d to device %d (%s) before %s", thread_id(),
               logical, describe_device(&report.arena, call->state, logical),
               text_escape(&report.arena, call->hook->name));
    report_close(&report, call);
}
