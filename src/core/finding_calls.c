#include "core/finding_calls.h"

#include "util/text.h"

static const char *range_of(struct arena *arena, int count)
{
    if (count < 2)
        return count ? "only device 0" : "no device";
    return text_format(arena, "devices 0 %s %d", count == 2 ? "and" : "to", count - 1);
}

static void add_bad_ordinal(struct arena *arena, struct finding **findings,
                            const struct settlement *settlement, int count, const char *failure,
                            int logical)
{
    const struct layers *layers = &settlement->layers;
    const char *mask = layers_describe(arena, settlement->situation.vendor, layers);
    int meant = mask_to_logical(&layers->devices, logical);
    const char *fix;

    if (meant >= 0 && meant < count)
        fix = text_format(arena, "physical %d is device %d here", logical, meant);
    else if (count)
        fix = text_format(arena, "use an index from 0 to %d", count - 1);
    else
        fix = "visshim doctor  # shows where the devices went";
    findings_add(arena, findings, FINDING_BAD_ORDINAL,
                 text_format(arena, "%s: %s %s %s", failure, mask ? mask : "the runtime",
                             mask ? "leaves" : "has", range_of(arena, count)),
                 fix);
}

void incident_bad_ordinal(struct arena *arena, struct finding **findings,
                          const struct settlement *settlement, const struct numbering *numbering,
                          const char *function, int logical)
{
    add_bad_ordinal(arena, findings, settlement, numbering->count,
                    text_format(arena, "%s(%d) failed", text_escape(arena, function), logical),
                    logical);
}

void incident_bad_preset(struct arena *arena, struct finding **findings,
                         const struct settlement *settlement, const struct numbering *numbering,
                         const struct chooser *chooser)
{
    add_bad_ordinal(arena, findings, settlement, numbering->count,
                    text_join(arena, chooser->source,
                              " is out of range for any thread that selects no device", ""),
                    chooser->preset);
}

void incident_runtime_error(struct arena *arena, struct finding **findings,
                            const struct settlement *settlement, const char *function, int error)
{
    const char *fault =
        error ? text_format(arena, "failed with error %d", error) : "gave an impossible count";

    findings_add(arena, findings, FINDING_RUNTIME_ERROR,
                 text_format(arena,
                             "%s %s: the %s runtime or its driver is at fault, not the mask, and "
                             "the program gets that error",
                             text_escape(arena, function), fault,
                             settlement->situation.vendor->name),
                 "visshim doctor  # examines the runtime and its driver");
}

static bool has_changed(struct arena *arena, const struct situation *situation,
                        char *const *environment, const char *name)
{
    const char *prefix = situation->vendor->group_prefix;
    const char *before = environment_get(situation->environment, name);
    const char *now = environment_get(environment, name);

    if (text_equal(before, now))
        return false;

    struct mask settled = mask_parse(arena, before, prefix);
    struct mask current = mask_parse(arena, now, prefix);
    return !mask_equal(&settled, &current);
}

const char *incident_changed_variable(struct arena *arena, const struct settlement *settlement,
                                      char *const *environment)
{
    const struct situation *situation = &settlement->situation;
    const char *lower = situation->vendor->lower_variable;

    FOR_EACH_VARIABLE (variable, situation->vendor)
        if (has_changed(arena, situation, environment, variable->name))
            return variable->name;
    return lower && has_changed(arena, situation, environment, lower) ? lower : NULL;
}

void incident_late_mask(struct arena *arena, struct finding **findings,
                        const struct settlement *settlement, const char *name, const char *value,
                        const char *initialiser, const char *function)
{
    const char *settled = layers_describe(arena, settlement->situation.vendor, &settlement->layers);
    const char *change = value
                             ? text_join(arena, text_assignment(arena, name, value), " was set", "")
                             : text_join(arena, name, " was removed", "");

    initialiser = text_escape(arena, initialiser);
    findings_add(arena, findings, FINDING_LATE_MASK,
                 text_format(arena,
                             "%s after %s had initialised the runtime (in %s), which keeps %s",
                             change, initialiser, text_escape(arena, function),
                             settled ? settled : "every device"),
                 text_join(arena, "set it before the program starts, or before ", initialiser,
                           " first calls the runtime"));
}

void incident_unbound_thread(struct arena *arena, struct finding **findings, const struct api *api,
                             const char *function, int choice)
{
    const char *cause =
        choice == CHOICE_SEVERAL
            ? "several are in play"
            : text_format(arena, "VISSHIM_MODE=warn does not bind it to device %d", choice);

    findings_add(
        arena, findings, FINDING_UNBOUND_THREAD,
        text_format(arena, "a thread called %s without selecting a device and %s, so it %s",
                    text_escape(arena, function), cause,
                    api->threads_start_unbound || api->contexts ? "has none" : "lands on device 0"),
        choice == CHOICE_SEVERAL
            ? "select one in that thread, or set VISSHIM_DEVICE to an index or to follow"
            : "select one in that thread, or unset VISSHIM_MODE");
}

void incident_forked(struct arena *arena, struct finding **findings, const char *function)
{
    findings_add(arena, findings, FINDING_FORKED,
                 text_format(arena,
                             "%s was called in a child forked after its parent had initialised "
                             "the runtime: the child keeps the parent's mask, and its calls may "
                             "fail or hang",
                             text_escape(arena, function)),
                 "fork before the first runtime call, or start children with exec (Python's "
                 "\"spawn\")");
}

void incident_not_hooked(struct arena *arena, struct finding **findings, const char *library,
                         const char *cause)
{
    library = text_escape(arena, library);
    findings_add(arena, findings, FINDING_NOT_HOOKED,
                 text_format(arena,
                             "%s is not hooked (%s), so its threads are not bound and its mask is "
                             "not checked",
                             library, cause),
                 "run `visshim inspect` on it and on the program");
}
