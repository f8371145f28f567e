#include "core/bind/finding_calls.h"

#include "core/plan/rank.h"
#include "util/text.h"

static const char *range_of(struct arena *arena, int count)
{
    if (count < 2)
        return count ? "only device 0" : "no device";
    return text_format(arena, "devices 0 %s %d", count == 2 ? "and" : "to", count - 1);
}

static void describe_bad_ordinal(struct arena *arena, const struct faulty_call *call,
                                 struct finding *finding)
{
    const struct mask_plan *plan = call->plan;
    const char *mask = layers_describe(arena, &plan->layers);
    int count = call->numbering->count;
    int meant = mask_to_logical(&plan->layers.devices, call->number);
    const char *failure = call->function
                              ? text_format(arena, "%s(%d) failed", call->function, call->number)
                              : text_join(arena, call->chooser->source,
                                          " names a device that the program does not have", "");
    const char **fix = &finding->fix.advice;

    finding->message = text_format(arena, "%s: %s %s %s", failure, mask ? mask : "the runtime",
                                   mask ? "leaves" : "has", range_of(arena, count));
    if (meant >= 0 && meant < count)
        *fix = text_format(arena, "physical %d is device %d here", call->number, meant);
    else if (count == 1 && call->number == launcher_local_rank(plan->inputs.environment))
        *fix = "the program selects the device of its rank, so it needs to see them all: start it "
               "with `visshim run --device rank`, and with no mask for each rank";
    else if (count)
        *fix = count == 1 ? "use device 0"
                          : text_format(arena, "use an index from 0 to %d", count - 1);
    else
        *fix = "visshim doctor  # shows where the devices went";
}

static void describe_unbound_thread(struct arena *arena, const struct faulty_call *call,
                                    struct finding *finding)
{
    /* The shim sees only a static cudart's calls to the driver. That cudart then takes device 0. */
    const char *effect = call->api->threads_start_unbound ? "has no device"
                         : call->api->contexts            ? "has no context, or works on device 0"
                                                          : "works on device 0";
    const char *cause = "Another thread had set a different device, but visshim cannot tell "
                        "whether that was meant for this one";

    finding->fix.advice = "select a device in that thread, or set VISSHIM_DEVICE to its number, to "
                          "follow for the main thread's latest device, or to off if all is well";
    if (call->number != CHOICE_NONE) {
        cause = text_format(arena, "VISSHIM_MODE=warn does not move it to device %d", call->number);
        finding->fix.advice = "select a device in that thread, or unset VISSHIM_MODE";
    }
    finding->message =
        text_format(arena, "a thread called %s without selecting a device, so it %s. %s",
                    call->function, effect, cause);
}

static void describe_thread_moved(struct arena *arena, const struct faulty_call *call,
                                  struct finding *finding)
{
    finding->message =
        text_format(arena,
                    "thread %d called %s without selecting a device. Another worker had "
                    "selected device %d, so visshim put this thread there too",
                    call->thread_id, call->function, call->number);
    finding->fix.advice =
        text_format(arena,
                    "select a device in that thread, or set VISSHIM_DEVICE to %d to "
                    "confirm this, or to off to prevent it",
                    call->number);
}

static void describe_stray_context(struct arena *arena, const struct faulty_call *call,
                                   struct finding *finding)
{
    const struct chooser *chooser = call->chooser;
    bool is_named = chooser_is_named(chooser);
    int own = is_named ? chooser->preset : chooser->rank;
    int own_physical = numbering_to_physical(call->plan, call->numbering, own);
    int physical = numbering_to_physical(call->plan, call->numbering, call->number);
    const char *visible = chooser->policy != DEVICE_INDEX ? "rank"
                          : own_physical >= 0             ? text_format(arena, "%d", own_physical)
                                                          : "DEVICE";

    finding->message = text_format(
        arena,
        "with %s this process %s device %d, but %s opened device %d%s, in %s. That "
        "takes memory on a GPU that another process may need",
        is_named ? chooser->source : chooser->rank_source, is_named ? "is to use" : "has selected",
        own, call->library ? text_escape(arena, call->library) : "the program", call->number,
        physical < 0 ? "" : text_format(arena, " (physical %d)", physical), call->function);
    finding->fix.advice =
        text_format(arena,
                    "make the code use the current device in place of device %d, or, if it is "
                    "written for device 0, start it with `visshim run --visible %s`",
                    call->number, visible);
}

void finding_for_call(struct arena *arena, struct finding **findings,
                      const struct faulty_call *call)
{
    struct finding finding = {.code = call->code};

    switch (call->code) {
    case FINDING_BAD_ORDINAL:
        describe_bad_ordinal(arena, call, &finding);
        break;
    case FINDING_UNBOUND_THREAD:
        describe_unbound_thread(arena, call, &finding);
        break;
    case FINDING_THREAD_MOVED:
        describe_thread_moved(arena, call, &finding);
        break;
    case FINDING_STRAY_CONTEXT:
        describe_stray_context(arena, call, &finding);
        break;
    case FINDING_FORKED:
        finding.message = text_join(
            arena, call->function,
            " was called in a forked child, whose parent had already started the runtime. ",
            "The child keeps the parent's mask, and its calls may fail or hang");
        finding.fix.advice =
            "fork before the first runtime call, or start children with exec (Python's \"spawn\")";
        break;
    case FINDING_BAD_SETTING:
        finding.message = "VISSHIM_DEVICE=\"rank\" needs a local rank, but no launcher has set one "
                          "(such as LOCAL_RANK or SLURM_LOCALID), so the setting has no effect";
        finding.fix.advice = "set LOCAL_RANK to the number of each process on its node";
        break;
    default:
        finding_runtime_error(arena, findings, call->plan, "binding a thread to its device",
                              call->number);
        return;
    }
    findings_append(arena, findings, &finding);
}

void finding_late_mask(struct arena *arena, struct finding **findings, const struct mask_plan *plan,
                       const char *name, const char *value, const char *initialiser,
                       const char *function)
{
    const char *kept = layers_describe(arena, &plan->layers);
    const char *change = value
                             ? text_join(arena, text_assignment(arena, name, value), " was set", "")
                             : text_join(arena, name, " was removed", "");

    initialiser = text_escape(arena, initialiser);

    const char *advice = text_join(arena, "set it before the program starts, or before ",
                                   initialiser, " first calls the runtime");
    /* Jupyter sets this variable in each kernel. Running the cell again would change nothing. */
    if (environment_get(plan->inputs.environment, "JPY_PARENT_PID"))
        advice = text_join(arena, advice, ". In a notebook, restart the kernel first", "");
    findings_add(
        arena, findings, FINDING_LATE_MASK,
        text_format(
            arena, "%s too late. %s had already started the runtime (in %s), which keeps %s",
            change, initialiser, text_escape(arena, function), kept ? kept : "every device"),
        advice);
}
