#include "core/bind/finding_calls.h"

#include "core/plan/rank.h"
#include "util/text.h"

static const char *range_of(struct arena *arena, int count)
{
    if (count < 2)
        return count ? "only device 0" : "no device";
    return text_format(arena, "devices 0 %s %d", count == 2 ? "and" : "to", count - 1);
}

static void add_bad_ordinal(struct arena *arena, struct finding **findings,
                            const struct mask_plan *plan, int count, const char *failure,
                            int logical)
{
    const struct layers *layers = &plan->layers;
    const char *mask = layers_describe(arena, plan->inputs.vendor, layers);
    int meant = mask_to_logical(&layers->devices, logical);
    const char *fix;

    if (meant >= 0 && meant < count)
        fix = text_format(arena, "physical %d is device %d here", logical, meant);
    else if (count == 1 && logical == launcher_local_rank(plan->inputs.environment))
        fix = "the program selects the device of its rank, so it needs to see them all: start it "
              "with `visshim run --device rank`, and with no mask for each rank";
    else if (count)
        fix = text_format(arena, "use an index from 0 to %d", count - 1);
    else
        fix = "visshim doctor  # shows where the devices went";
    findings_add(arena, findings, FINDING_BAD_ORDINAL,
                 text_format(arena, "%s: %s %s %s", failure, mask ? mask : "the runtime",
                             mask ? "leaves" : "has", range_of(arena, count)),
                 fix);
}

void finding_bad_ordinal(struct arena *arena, struct finding **findings,
                         const struct mask_plan *plan, const struct numbering *numbering,
                         const char *function, int logical)
{
    add_bad_ordinal(arena, findings, plan, numbering->count,
                    text_format(arena, "%s(%d) failed", text_escape(arena, function), logical),
                    logical);
}

void finding_bad_preset(struct arena *arena, struct finding **findings,
                        const struct mask_plan *plan, const struct numbering *numbering,
                        const struct chooser *chooser)
{
    add_bad_ordinal(
        arena, findings, plan, numbering->count,
        text_join(arena, chooser->source, " names a device that the program does not have", ""),
        chooser->preset);
}

void finding_late_mask(struct arena *arena, struct finding **findings, const struct mask_plan *plan,
                       const char *name, const char *value, const char *initialiser,
                       const char *function)
{
    const char *kept = layers_describe(arena, plan->inputs.vendor, &plan->layers);
    const char *change = value
                             ? text_join(arena, text_assignment(arena, name, value), " was set", "")
                             : text_join(arena, name, " was removed", "");

    initialiser = text_escape(arena, initialiser);

    const char *advice = text_join(arena, "set it before the program starts, or before ",
                                   initialiser, " first calls the runtime");
    /* Jupyter sets this in each kernel. Running the cell again would change nothing there. */
    if (environment_get(plan->inputs.environment, "JPY_PARENT_PID"))
        advice = text_join(arena, advice, ". In a notebook, restart the kernel first", "");
    findings_add(
        arena, findings, FINDING_LATE_MASK,
        text_format(
            arena, "%s too late. %s had already started the runtime (in %s), which keeps %s",
            change, initialiser, text_escape(arena, function), kept ? kept : "every device"),
        advice);
}

void finding_unbound_thread(struct arena *arena, struct finding **findings,
                            const struct interface *api, const char *function, int logical)
{
    /* A static cudart, which the shim sees only at the driver, goes on to take device 0. */
    const char *effect = api->threads_start_unbound ? "has no device"
                         : api->contexts            ? "has no context, or works on device 0"
                                                    : "works on device 0";
    const char *cause =
        logical == CHOICE_NONE
            ? "Another thread had set a different device, but visshim cannot tell whether that "
              "was meant for this one"
            : text_format(arena, "VISSHIM_MODE=warn does not move it to device %d", logical);

    findings_add(arena, findings, FINDING_UNBOUND_THREAD,
                 text_format(arena, "a thread called %s without selecting a device, so it %s. %s",
                             text_escape(arena, function), effect, cause),
                 logical == CHOICE_NONE
                     ? "select a device in that thread, or set VISSHIM_DEVICE to its number, to "
                       "follow for the main thread's latest device, or to off if all is well"
                     : "select a device in that thread, or unset VISSHIM_MODE");
}

void finding_thread_moved(struct arena *arena, struct finding **findings, const char *function,
                          int logical, int thread_id)
{
    findings_add(arena, findings, FINDING_THREAD_MOVED,
                 text_format(arena,
                             "thread %d called %s without selecting a device. Another worker had "
                             "selected device %d, so visshim put this thread there too",
                             thread_id, text_escape(arena, function), logical),
                 text_format(arena,
                             "select a device in that thread, or set VISSHIM_DEVICE to %d to "
                             "confirm this, or to off to prevent it",
                             logical));
}

void finding_stray_context(struct arena *arena, struct finding **findings,
                           const struct mask_plan *plan, const struct numbering *numbering,
                           const struct chooser *chooser, int logical, const char *function,
                           const char *library)
{
    bool is_named = chooser_is_named(chooser);
    int own = is_named ? chooser->preset : chooser->rank;
    int own_physical = numbering_to_physical(plan, numbering, own);
    int physical = numbering_to_physical(plan, numbering, logical);
    const char *visible = chooser->policy != DEVICE_INDEX ? "rank"
                          : own_physical >= 0             ? text_format(arena, "%d", own_physical)
                                                          : "DEVICE";

    library = library ? text_escape(arena, library) : "the program";
    findings_add(
        arena, findings, FINDING_STRAY_CONTEXT,
        text_format(arena,
                    "with %s this process %s device %d, but %s opened device %d%s, in %s. That "
                    "takes memory on a GPU that another process may need",
                    is_named ? chooser->source : chooser->rank_source,
                    is_named ? "is to use" : "has selected", own, library, logical,
                    physical < 0 ? "" : text_format(arena, " (physical %d)", physical),
                    text_escape(arena, function)),
        text_format(arena,
                    "make the code use the current device in place of device %d, or, if it is "
                    "written for device 0, start it with `visshim run --visible %s`",
                    logical, visible));
}

void finding_forked(struct arena *arena, struct finding **findings, const char *function)
{
    findings_add(
        arena, findings, FINDING_FORKED,
        text_format(arena,
                    "%s was called in a forked child, whose parent had already started the "
                    "runtime. The child keeps the parent's mask, and its calls may fail or hang",
                    text_escape(arena, function)),
        "fork before the first runtime call, or start children with exec (Python's "
        "\"spawn\")");
}

void finding_not_hooked(struct arena *arena, struct finding **findings, const char *library,
                        const char *cause)
{
    library = text_escape(arena, library);
    findings_add(arena, findings, FINDING_NOT_HOOKED,
                 text_format(arena,
                             "visshim cannot watch the calls to %s (%s). So it cannot check the "
                             "mask, keep the job on its devices, or keep a thread on its device",
                             library, cause),
                 "run `visshim inspect` on it and on the program");
}
