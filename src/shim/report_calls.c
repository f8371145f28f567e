#include "shim/report_calls.h"

#include <errno.h>

#include "core/finding_calls.h"
#include "shim/environ.h"
#include "shim/kernel.h"
#include "shim/loader/scan.h"
#include "shim/process.h"
#include "shim/report.h"

_Static_assert(FINDING_CODE_COUNT <= 32, "a runtime has one bit for each code");

struct notice {
    struct arena arena;
    struct finding *findings;
    int saved_errno;
};

static bool was_told(const struct call *call, enum finding_code code)
{
    return call->started->runtime->incidents >> code & 1;
}

/* Returns false if this kind of incident has been told. */
static bool notice_open(struct notice *notice, const struct call *call, enum finding_code code)
{
    if (was_told(call, code) ||
        atomic_fetch_or(&call->started->runtime->incidents, 1U << code) >> code & 1)
        return false;
    *notice = (struct notice){.saved_errno = errno};
    return true;
}

static void notice_close(struct notice *notice, const struct call *call)
{
    report_findings(&call->started->settlement->settings, notice->findings);
    arena_release(&notice->arena);
    errno = notice->saved_errno;
}

static const char *describe_device(struct arena *arena, const struct started *started, int logical)
{
    const struct mask *devices = &started->settlement->layers.devices;
    int physical = numbering_to_physical(started->settlement, &started->numbering, logical);

    if (physical >= 0)
        return text_format(arena, "physical %d", physical);
    return logical < devices->count ? text_escape(arena, devices->entries[logical].name)
                                    : "unknown";
}

static void log_table(struct arena *arena, const struct call *call, const struct settled *settled)
{
    const struct started *started = call->started;
    const struct settlement *settlement = started->settlement;
    const struct settings *settings = &settlement->settings;
    const struct vendor *vendor = settlement->situation.vendor;
    const char *mask = layers_describe(arena, vendor, &settlement->layers);
    const char *table = started->numbering.count ? "" : " no device";

    report_log(settings, LOG_INFO, "hooked %s (%s): vendor %s, going by %s",
               text_escape(arena, call->library->object.path), call->api->name, vendor->name,
               settled->reason);
    for (int logical = 0; logical < started->numbering.count; logical++)
        table = text_format(arena, "%s%s device %d is %s", table, logical ? "," : "", logical,
                            describe_device(arena, started, logical));
    report_log(settings, LOG_INFO, "under %s%s:%s", mask ? mask : "no mask",
               started->numbering.state == NUMBERING_TRANSLATED ? ", renumbered by visshim" : "",
               table);
    if (started->chooser.preset != CHOICE_NONE)
        report_log(settings, LOG_INFO, "%s chooses device %d", started->chooser.source,
                   started->chooser.preset);
    report_log(settings, LOG_DEBUG,
               "%d functions are hooked, and %s was the first to need a device",
               call->library->hook_count, text_escape(arena, call->hook->name));
    for (const struct edit *edit = settlement->view; edit; edit = edit->next)
        report_log(settings, LOG_DEBUG, "the runtime reads %s",
                   text_assignment(arena, edit->name, edit->value));
}

void notice_started(const struct call *call, const struct settled *settled)
{
    const struct settings *settings = &call->started->settlement->settings;
    struct arena arena = {0};

    if (settings->log >= LOG_INFO)
        log_table(&arena, call, settled);
    arena_release(&arena);
    report_findings(settings, call->started->numbering.findings);
}

static void tell_late_mask(const struct call *call, const char *name, const char *value)
{
    const struct runtime *runtime = call->started->runtime;
    const void *initialiser = runtime->initialiser;
    struct notice notice;

    if (!notice_open(&notice, call, FINDING_LATE_MASK))
        return;

    /* After a fork, the loader's list may be locked for good. */
    const char *file = process.is_forked ? NULL : scan_file_at(initialiser);
    if (!file)
        file = runtime->is_inherited ? "the parent process" : "this process";
    incident_late_mask(&notice.arena, &notice.findings, call->started->settlement, name, value,
                       file, initialiser ? runtime->initialising_function : "its first call");
    notice_close(&notice, call);
}

static void compare_masks(const struct call *call)
{
    const struct settlement *settlement = call->started->settlement;
    int saved_errno = errno;
    struct arena arena = {0};
    char **now = environ_equals(settlement->situation.environment) ? NULL : environ_copy(&arena);
    const char *name = now ? incident_changed_variable(&arena, settlement, now) : NULL;

    if (name && !arena.failed)
        tell_late_mask(call, name, environment_get(now, name));
    arena_release(&arena);
    errno = saved_errno;
}

void notice_late_mask(const struct call *call)
{
    struct runtime *runtime = call->started->runtime;
    uint32_t version = environ_version();

    if (version == runtime->checked_version)
        return;
    runtime->checked_version = version;
    if (!was_told(call, FINDING_LATE_MASK))
        compare_masks(call);
}

void notice_bad_ordinal(const struct call *call, int logical)
{
    struct notice notice;

    if (!notice_open(&notice, call, FINDING_BAD_ORDINAL))
        return;
    incident_bad_ordinal(&notice.arena, &notice.findings, call->started->settlement,
                         &call->started->numbering, call->hook->name, logical);
    notice_close(&notice, call);
}

void notice_bad_preset(const struct call *call)
{
    struct notice notice;

    if (!notice_open(&notice, call, FINDING_BAD_ORDINAL))
        return;
    incident_bad_preset(&notice.arena, &notice.findings, call->started->settlement,
                        &call->started->numbering, &call->started->chooser);
    notice_close(&notice, call);
}

void notice_unbound_thread(const struct call *call, int choice)
{
    struct notice notice;

    if (!notice_open(&notice, call, FINDING_UNBOUND_THREAD))
        return;
    incident_unbound_thread(&notice.arena, &notice.findings, call->api, call->hook->name, choice);
    notice_close(&notice, call);
}

void notice_failed_binding(const struct call *call, int error)
{
    struct notice notice;

    if (!notice_open(&notice, call, FINDING_RUNTIME_ERROR))
        return;
    incident_runtime_error(&notice.arena, &notice.findings, call->started->settlement,
                           "binding a thread to its device", error);
    notice_close(&notice, call);
}

void notice_forked(const struct call *call)
{
    struct notice notice;

    if (!notice_open(&notice, call, FINDING_FORKED))
        return;
    incident_forked(&notice.arena, &notice.findings, call->hook->name);
    notice_close(&notice, call);
}

void notice_bound(const struct call *call, int logical)
{
    const struct settings *settings = &call->started->settlement->settings;

    if (settings->log < LOG_INFO)
        return;

    struct notice notice = {.saved_errno = errno};
    report_log(settings, LOG_INFO, "bound thread %ld to device %d (%s) before %s",
               kernel_call(SYS_gettid, 0, 0, 0, 0), logical,
               describe_device(&notice.arena, call->started, logical),
               text_escape(&notice.arena, call->hook->name));
    notice_close(&notice, call);
}
