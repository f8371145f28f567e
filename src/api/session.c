/* Starts a vendor's runtime once for the process, and keeps its plan, count and findings. */
#include <stdatomic.h>

#include "api/api.h"
#include "core/bind/finding_calls.h"
#include "probe/prediction.h"

/* The published session of each vendor, by vendor_index(). The last is the unknown vendor's. */
static struct session *_Atomic sessions[VENDOR_LIMIT + 1];
/* For each vendor: the API itself loaded the runtime, so the program had not started it. */
static atomic_bool loaded_here[VENDOR_LIMIT + 1];

static __thread int last_vendor_error;

int visshim_vendor_error(void)
{
    return last_vendor_error;
}

struct session *session_of(const visshim_platform *platform)
{
    return sessions[vendor_index(platform->vendor)];
}

/* The other vendors whose runtimes are loaded. Their masks are not reported as mistakes. */
static uint32_t find_neighbours(const struct locator *locator, const struct vendor *own)
{
    uint32_t neighbours = 0;

    FOR_EACH_VENDOR (vendor)
        if (vendor != own && locate_own(locator, vendor).place == PLACE_LOADED)
            neighbours |= vendor_bit(vendor);
    return neighbours;
}

/* Fills in `plan`. @p is_untouched: neither program nor shim can have started the runtime. */
static int plan_session(struct arena *arena, struct session *session, const char *name,
                        uint32_t neighbours, bool is_untouched)
{
    struct edit *settings = NULL;
    char **first = NULL;

    (void)file_read_environment(arena, 0, &first);
    if (session->vendor == &unknown_vendor && *name)
        edits_set(arena, &settings, "VISSHIM_VENDOR", name);
    if (!is_untouched)
        edits_set(arena, &settings, "VISSHIM_RENUMBER", NULL);

    const struct plan_inputs inputs = {
        .vendor = session->vendor,
        .environment = environment_edit(arena, environ, settings),
        .started_with = first,
        .machine = &this_machine,
        .neighbours = neighbours,
    };
    const struct probe_request request = {.vendor = session->vendor, .environment = environ};

    session->typed_masks = environment_masks(arena, environ);
    return is_untouched ? prediction_plan(arena, inputs, &request, &session->plan)
                        : mask_plan_predict(arena, &inputs, &session->plan);
}

/*
 * A runtime does not tell whether it has started, or under which mask. Say that the program started
 * it under "0,1,2,3" and then set "4,6": it counts 4. To renumber on top of the earlier mask would
 * give devices that nobody named, so a count that does not fit is taken for a late mask.
 */
static bool counts_an_earlier_mask(struct arena *arena, const struct session *session, int count)
{
    char *const *first_masks = session->plan.inputs.started_with;
    const struct mask *now = &session->plan.layers.devices;
    struct mask first = layers_read(arena, session->vendor, first_masks).devices;
    struct mask unmasked = mask_first(arena, count < MASK_ENTRY_LIMIT ? count : 0);

    if (mask_equal(&first, now))
        return false;
    if (now->limits && count > now->count)
        return !(now->has_names && session->vendor->grammar.group_prefix);
    return first.limits && count == first.count &&
           (now->limits ? count != now->count : !mask_equal(&first, &unmasked));
}

static void take_runtime_numbering(struct arena *arena, struct session *session, int count)
{
    const char *mask = layers_describe(arena, &session->plan.layers);

    session->late = true;
    session->numbering = (struct numbering){.count = count, .runtime_count = count};
    if (session->plan.settings.mode != MODE_OFF)
        findings_add(arena, &session->numbering.findings, FINDING_LATE_MASK,
                     text_format(arena,
                                 "the mask was changed to %s, but the runtime shows %d device%s: "
                                 "it seems to have been initialised before, and keeps those",
                                 mask ? mask : "no limit", count, plural(count)),
                     "set it before the program starts, or before it first calls the runtime");
}

/* Collects the findings, and returns the count of devices or the error. */
static int record_outcome(struct arena *arena, struct session *session,
                          const struct count_result *answer)
{
    int refusal = session->runtime.api->invalid_device;

    /* The shim has reported the mask's findings already, from the runtime's real count. */
    for (const struct finding *at = session->numbering.findings; at; at = at->next)
        if (!session->hooked || at->code == FINDING_UNKNOWN_VENDOR)
            findings_add(arena, &session->findings, at->code, at->message,
                         fix_text(arena, &at->fix));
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
    int preset = chooser_make(arena, &session->plan, count, &session->findings).preset;

    session->default_logical = preset == CHOICE_NONE ? 0 : preset;
    return count;
}

static int start_runtime(struct arena *arena, struct session *session, const char *name)
{
    SCRATCH_ARENA(scratch);
    struct runtime_handle *runtime = &session->runtime;
    struct locator locator = locator_make(&scratch);
    struct site location = locate_named(&locator, session->vendor);
    atomic_bool *is_ours = &loaded_here[vendor_index(session->vendor)];
    struct count_result answer = {0};

    if (location.path && location.place != PLACE_LOADED)
        *is_ours = true;

    bool was_loaded = !*is_ours;
    if (location.path)
        location.path = text_duplicate(arena, location.path);
    int status = plan_session(arena, session, name, find_neighbours(&locator, session->vendor),
                              !was_loaded && !visshim_preload_active());
    if (status < 0 || (status = arena_status(&scratch)) < 0 ||
        (status = runtime_open(arena, session->vendor, location, runtime, &session->findings)) < 0)
        return status;

    session->hooked = preload_has_hooked(runtime_function(runtime, runtime->api->count_function));
    /* Leave a mask with UUIDs to the shim, which can find out which device each one names. */
    if (session->hooked && session->plan.needs_uuids)
        session->plan.deferred = NULL;
    if (session->hooked)
        answer = runtime_count(runtime);
    else if (!findings_refuse(session->plan.findings))
        answer = redirect_and_count(runtime, &session->plan);

    if (was_loaded && answer.api && count_is_valid(&answer) &&
        (session->hooked
             ? preload_has_found(FINDING_LATE_MASK)
             : answer.missed_view && counts_an_earlier_mask(arena, session, answer.count)))
        take_runtime_numbering(arena, session, answer.count);
    else if (numbering_make(arena, &session->plan, &answer, &session->numbering) < 0)
        return -ENOMEM;
    return record_outcome(arena, session, &answer);
}

/*
 * Whether @p session is kept for good. After a failure we try again, since the driver may come up
 * later. CUDA's driver also reads a new mask for as long as it has found no device.
 */
static bool is_final(const struct session *session)
{
    if (session && session->status == 0 && session->runtime.api->init_is_retried)
        return vendor_masks_match(session->vendor, session->typed_masks, environ);
    return session && (session->status >= 0 || session->status == -EPERM);
}

static void start_and_publish(const visshim_platform *platform)
{
    struct session *earlier = session_of(platform);
    struct arena arena = {0};
    struct session *session = arena_alloc(&arena, sizeof *session);

    if (!session)
        return;
    *session = (struct session){.vendor = platform->vendor, .starter = getpid()};
    session->status = start_runtime(&arena, session, text_duplicate(&arena, platform->name));

    const struct finding *failure =
        earlier ? findings_find(earlier->findings, FINDING_RUNTIME_ERROR) : NULL;
    if (failure && is_final(session))
        findings_append(&arena, &session->findings, failure);
    while (!is_final(earlier) && (!earlier || earlier->status != session->status ||
                                  earlier->vendor_error != session->vendor_error))
        if (atomic_compare_exchange_strong(&sessions[vendor_index(platform->vendor)], &earlier,
                                           session))
            return;
    arena_release(&arena);
}

/* Stores @p finding in `later` and keeps @p arena; frees both if that code is already there. */
static void add_later(struct session *session, struct arena *arena, struct finding *finding)
{
    struct finding *none = NULL;

    if (!finding || findings_find(session->findings, finding->code) ||
        !atomic_compare_exchange_strong(&session->later[finding->code], &none, finding))
        arena_release(arena);
}

static void look_for_changes(struct session *session)
{
    struct mask_plan typed = session->plan;
    struct finding *finding = NULL;
    struct arena arena = {0};

    typed.inputs.environment = session->typed_masks;

    const char *name = mask_plan_changed_variable(&arena, &typed, environ);
    if (session->starter != getpid() && !session->later[FINDING_FORKED])
        finding_for_call(&arena, &finding,
                         &(struct faulty_call){FINDING_FORKED, .function = "visshim's API"});
    else if (name)
        finding_late_mask(&arena, &finding, &session->plan, name, environment_get(environ, name),
                          "the program", session->runtime.api->count_function);
    add_later(session, &arena, finding);
}

int session_start(const visshim_platform *platform)
{
    struct session *session = session_of(platform);

    if (!is_final(session))
        start_and_publish(platform);
    else if (session->status >= 0 && session->plan.settings.mode != MODE_OFF)
        look_for_changes(session);
    if (!(session = session_of(platform)))
        return -ENOMEM;
    if (session->vendor_error)
        last_vendor_error = session->vendor_error;
    return session->status;
}

int session_fail(struct session *session, int logical, struct call_result returned)
{
    struct finding *finding = NULL;
    struct arena arena = {0};

    findings_add(&arena, &finding, FINDING_RUNTIME_ERROR,
                 text_format(&arena, "device %d cannot be used: %s", logical,
                             runtime_error_text(&arena, &session->runtime, returned)),
                 vendor_driver_fix(&arena, session->vendor));
    add_later(session, &arena, finding);
    last_vendor_error = returned.error;
    return -EIO;
}

void session_note_bad_index(struct session *session, const char *function, int logical)
{
    struct mask_plan plan = session->plan;
    struct finding *finding = NULL;
    struct arena arena = {0};

    /* The runtime never read this mask, so advice that is based on it would mislead. */
    if (session->late)
        plan.layers = (struct layers){.vendor = session->vendor};
    if (plan.settings.mode != MODE_OFF)
        finding_for_call(&arena, &finding,
                         &(struct faulty_call){FINDING_BAD_ORDINAL, &plan, &session->numbering,
                                               .function = function, .number = logical});
    add_later(session, &arena, finding);
}
