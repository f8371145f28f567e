#include "api/session.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "api/environ.h"
#include "api/preload.h"
#include "core/finding_calls.h"
#include "util/machine.h"
#include "util/text.h"
#include "visshim.h"

/* In the registry's order, and then the unknown vendor's. */
static struct session sessions[VENDOR_LIMIT + 1];

static __thread int last_vendor_error;

int visshim_vendor_error(void)
{
    return last_vendor_error;
}

struct session *session_of(const struct vendor *vendor, const char *typed_name)
{
    size_t index = 0;

    while (registry_vendors[index] && registry_vendors[index] != vendor)
        index++;

    struct session *session = &sessions[index];

    environ_lock();
    if (!session->vendor) {
        session->vendor = vendor;
        if (vendor == &unknown_vendor && typed_name)
            session->typed_name = text_copy(&session->arena, typed_name, strlen(typed_name));
    }
    environ_unlock();
    return session;
}

/* The variables of the other vendors whose runtimes are loaded are no mistake. */
static uint32_t find_neighbours(const struct locator *locator, const struct vendor *own)
{
    uint32_t neighbours = 0;

    FOR_EACH_VENDOR (vendor)
        if (vendor != own && locate_is_loaded(locator, vendor))
            neighbours |= vendor_bit(vendor);
    return neighbours;
}

static int settle(struct session *session, uint32_t neighbours, bool can_hide_mask)
{
    struct arena *arena = &session->arena;
    char **first_masks = environ_first_masks(arena);
    struct edit *settings = NULL;

    if (session->typed_name)
        edits_set(arena, &settings, "VISSHIM_VENDOR", session->typed_name);
    if (!can_hide_mask)
        edits_set(arena, &settings, "VISSHIM_RENUMBER", NULL);

    char **environment = environment_edit(arena, environ, settings);

    /* The shim repairs only what the process starts with, and words its findings accordingly. */
    if (vendor_masks_match(session->vendor, first_masks, environment))
        environment = environ_repair(arena, environment);

    const struct plan_inputs inputs = {
        .vendor = session->vendor,
        .environment = environment,
        .started_with = environ_repair(arena, first_masks),
        .machine = &this_machine,
        .neighbours = neighbours,
    };
    session->typed_masks = environment_masks(arena, environ);
    return mask_plan_make(arena, &inputs, &session->plan);
}

/* A library may read its variable as it loads. The shim, though, must see what the user set. */
static int load_and_count(struct session *session, struct site location, struct answer *answer)
{
    struct arena *arena = &session->arena;
    struct runtime_handle *runtime = &session->runtime;
    const struct edit *view = session->plan.view;
    struct loan loan = environ_lend(arena, visshim_preload_active() ? NULL : view);
    int status = runtime_open(arena, session->vendor, location, runtime, &session->findings);

    if (status == 0 && visshim_preload_active()) {
        session->hooked =
            preload_has_hooked(runtime_function(runtime, runtime->api->count_function));
        loan = environ_lend(arena, session->hooked ? NULL : view);
    }
    if (status == 0)
        status = arena_status(arena);
    if (status == 0 && (session->hooked || !findings_refuse(session->plan.findings)))
        *answer = runtime_count(runtime);
    environ_take_back(arena, &loan);
    return status;
}

/*
 * A runtime does not tell whether it has started, or under which mask. If the program could have
 * started it and has changed the mask, a count that does not fit is taken for that: renumbering
 * on top of the earlier mask would lead to devices that nobody named.
 */
static bool counts_an_earlier_mask(struct session *session, int count)
{
    char *const *first_masks = session->plan.inputs.started_with;
    struct arena *arena = &session->arena;
    const struct mask *now = &session->plan.layers.devices;
    struct mask first = layers_read(arena, session->vendor, first_masks).devices;
    struct mask unmasked = mask_first(arena, count < MASK_ENTRY_LIMIT ? count : 0);

    if (mask_equal(&first, now))
        return false;
    if (now->limits && count > now->count)
        return !(now->has_names && session->vendor->group_prefix);
    return first.limits && count == first.count &&
           (now->limits ? count != now->count : !mask_equal(&first, &unmasked));
}

static void take_runtime_numbering(struct session *session, int count)
{
    struct arena *arena = &session->arena;
    const char *mask = layers_describe(arena, session->vendor, &session->plan.layers);

    session->late = true;
    session->numbering = (struct numbering){.count = count, .runtime_count = count};
    if (session->plan.settings.mode != MODE_OFF)
        findings_add(arena, &session->numbering.findings, FINDING_LATE_MASK,
                     text_format(arena,
                                 "the mask was changed to %s, but the runtime shows %d device%s: "
                                 "it seems to have been initialised before, and keeps those",
                                 mask ? mask : "no limit", count, count == 1 ? "" : "s"),
                     "set it before the program starts, or before it first calls the runtime");
}

/* The shim has told the mask's story already, and from what the runtime really said. */
static void keep_findings(struct session *session)
{
    for (const struct finding *at = session->numbering.findings; at; at = at->next)
        if (!session->hooked || at->code == FINDING_UNKNOWN_VENDOR)
            findings_add(&session->arena, &session->findings, at->code, at->message, at->fix);
}

static int judge(struct session *session, const struct answer *answer)
{
    int refusal = session->runtime.api->invalid_device;

    if (session->numbering.state == NUMBERING_REFUSED ||
        (session->hooked && answer->error == refusal)) {
        session->vendor_error = refusal;
        return -EPERM;
    }
    if (session->numbering.state == NUMBERING_BROKEN) {
        session->vendor_error = answer->error;
        return -EIO;
    }

    int count = session->numbering.count;
    int preset = chooser_make(&session->arena, &session->plan, count, &session->findings).preset;

    session->default_logical = preset == CHOICE_NONE ? 0 : preset;
    return count;
}

static int start(struct session *session, struct arena *scratch)
{
    struct arena *arena = &session->arena;
    struct locator locator = locator_make(scratch);
    struct site location = locate_named(&locator, session->vendor);
    bool was_loaded = location.place == PLACE_LOADED;
    struct answer answer = {0};

    if (location.path)
        location.path = text_copy(arena, location.path, strlen(location.path));
    int status = settle(session, find_neighbours(&locator, session->vendor),
                        !was_loaded && !visshim_preload_active());
    if (status == 0)
        status = arena_status(scratch);
    if (status == 0)
        status = load_and_count(session, location, &answer);
    if (status < 0)
        return status;

    if (was_loaded && answer.api && answer_is_sound(&answer) &&
        (session->hooked ? preload_has_found(FINDING_LATE_MASK)
                         : counts_an_earlier_mask(session, answer.count)))
        take_runtime_numbering(session, answer.count);
    else if (numbering_make(arena, &session->plan, &answer, &session->numbering) < 0)
        return -ENOMEM;
    keep_findings(session);
    return judge(session, &answer);
}

static void look_for_changes(struct session *session, struct arena *scratch)
{
    const char *function = session->runtime.api->count_function;
    struct mask_plan typed = session->plan;

    if (typed.settings.mode == MODE_OFF)
        return;
    if (session->starter != getpid() && !findings_find(session->findings, FINDING_FORKED))
        finding_forked(&session->arena, &session->findings, "visshim's API");
    typed.inputs.environment = session->typed_masks;

    const char *name = mask_plan_changed_variable(scratch, &typed, environ);
    if (name && !findings_find(session->findings, FINDING_LATE_MASK))
        finding_late_mask(&session->arena, &session->findings, &session->plan, name,
                          environment_get(environ, name), "the program", function);
}

int session_start(struct session *session)
{
    struct arena scratch = {0};

    environ_lock();
    if (!session->starter) {
        session->status = start(session, &scratch);
        session->starter = getpid();
    } else if (session->status >= 0) {
        look_for_changes(session, &scratch);
    }
    environ_unlock();
    arena_release(&scratch);

    if (session->vendor_error)
        last_vendor_error = session->vendor_error;
    return session->status;
}

int session_fail(struct session *session, int logical, struct fault fault)
{
    struct arena *arena = &session->arena;

    environ_lock();
    if (!findings_find(session->findings, FINDING_RUNTIME_ERROR))
        findings_add(arena, &session->findings, FINDING_RUNTIME_ERROR,
                     text_format(arena, "device %d cannot be used: %s", logical,
                                 runtime_fault_text(arena, &session->runtime, fault)),
                     runtime_fix(arena, session->vendor));
    environ_unlock();
    last_vendor_error = fault.error;
    return -EIO;
}

void session_note_bad_index(struct session *session, const char *function, int logical)
{
    struct mask_plan plan = session->plan;

    /* Advice drawn from a mask that the runtime never read would mislead. */
    if (session->late)
        plan.layers = (struct layers){0};
    environ_lock();
    if (plan.settings.mode != MODE_OFF && !findings_find(session->findings, FINDING_BAD_ORDINAL))
        finding_bad_ordinal(&session->arena, &session->findings, &plan, &session->numbering,
                            function, logical);
    environ_unlock();
}
