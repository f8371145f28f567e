/* Keeping the process's record up to date with its runtimes, devices and threads. */
#include "shim/runtime/runtime.h"

enum {
    PCI_ADDRESS_SIZE = 32,
};

struct published {
    struct record_runtime shown; /* It comes first, so that a pointer to it can be cast back. */
    struct arena arena;          /* The memory of this structure and all that it points to. */
    const struct runtime *runtime;
};

_Atomic bool publish_has_room_for_threads = true;

static struct published *published_of(const struct runtime *runtime)
{
    struct record_runtime *each = process_record.runtimes;

    while (each && ((struct published *)each)->runtime != runtime)
        each = each->next;
    return (struct published *)each;
}

static void drop_published(struct published *published)
{
    struct record_runtime **link = &process_record.runtimes;

    while (*link && *link != &published->shown)
        link = &(*link)->next;
    if (*link)
        *link = published->shown.next;
    arena_free(published->arena);
}

static struct record_call describe_call(struct arena *arena, const char *function,
                                        const void *caller)
{
    SCRATCH_ARENA(scratch);
    const char *file = caller ? mapping_file_at(&scratch, caller) : NULL;

    return (struct record_call){text_duplicate(arena, function), text_duplicate(arena, file)};
}

/* Asks only if the signature was checked against the vendor's header: a wrong one could crash. */
static const char *ask_pci_address(struct arena *arena, const struct call *call,
                                   const struct library_state *state, int logical)
{
    int (*ask)(char *, int, int) = (int (*)(char *, int, int))state->calls.pci_address;
    char address[PCI_ADDRESS_SIZE + 1] = "";

    if (!ask || !call->api->ordinals_complete || call->api->describe.ordinal_first)
        return NULL;
    if (ask(address, PCI_ADDRESS_SIZE, numbering_to_ordinal(&state->numbering, logical)) == 0)
        return *address ? text_duplicate(arena, address) : NULL;
    if (state->calls.take_error)
        ((int (*)(void))state->calls.take_error)();
    return NULL;
}

/*
 * The MIG slices of a card share its PCI address, and a container gets its slice with no mask. Only
 * the driver tells them apart. It numbers the devices as cudart does.
 */
static const char *ask_slice(struct arena *arena, const struct library_state *state, int logical)
{
    const struct vendor *vendor = state->plan->inputs.vendor;
    const struct mask *mask = &state->plan->layers.devices;
    const char *name = logical < mask->count ? mask->entries[logical].name : NULL;
    int ordinal = numbering_to_ordinal(&state->numbering, logical);
    char uuid[DEVICE_UUID_SIZE];

    if (!vendor->grammar.slice_prefix)
        return NULL;
    FOR_EACH_LIBRARY (library)
        if (library->runtime == state->runtime &&
            library_function(library, library->api->describe.slice_uuid) &&
            query_uuid(library_target(library), ordinal, uuid) == 0 && *uuid)
            name = uuid;
    return name && text_after(name, vendor->grammar.slice_prefix) ? text_duplicate(arena, name)
                                                                  : NULL;
}

/* False if the runtime may read the mask differently: under `warn`, or if it ignored the mask. */
static bool mask_is_obeyed(const struct library_state *state)
{
    const struct finding *findings = state->numbering.findings;

    if (findings_find(findings, FINDING_MASK_IGNORED))
        return state->numbering.state == NUMBERING_TRANSLATED;
    return settings_may_act(&state->plan->settings) ||
           !(mask_plan_is_misread(state->plan) || findings_find(findings, FINDING_ALIAS_CONFLICT));
}

static struct record_device describe_device(struct arena *arena, const struct call *call,
                                            const struct library_state *state, int logical)
{
    return (struct record_device){
        .physical = mask_is_obeyed(state)
                        ? numbering_to_physical(state->plan, &state->numbering, logical)
                        : -1,
        .pci_address = ask_pci_address(arena, call, state, logical),
        .partition = ask_slice(arena, state, logical),
    };
}

/* Only masks, settings and three related variables. The others may hold secrets. */
static char **variables_in_force(struct arena *arena, const struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    const char *others[] = {plan->settings.rank_variable, vendor->order_variable,
                            vendor->default_device_variable};
    struct edit *edits = NULL;

    for (size_t i = 0; i < LENGTH(others); i++)
        if (others[i])
            edits_set(arena, &edits, others[i],
                      environment_get(plan->inputs.environment, others[i]));
    return environment_edit(arena, environment_masks(arena, plan->inputs.environment), edits);
}

static struct published *describe_runtime(const struct call *call,
                                          const struct library_state *state)
{
    const struct runtime *runtime = state->runtime;
    const void *initialiser = runtime->initialiser;
    const struct mask_plan *plan = state->plan;
    int count =
        state->numbering.count < MASK_ENTRY_LIMIT ? state->numbering.count : MASK_ENTRY_LIMIT;
    struct arena arena = {0};
    struct published *published = arena_alloc(&arena, sizeof *published);
    struct record_device *devices = arena_alloc(&arena, (size_t)count * sizeof *devices);
    struct record_runtime shown = {
        .vendor = plan->inputs.vendor->name,
        .state = state->numbering.state,
        .sees_uses = call->api->set_function || call->api->contexts,
        .mask = text_duplicate(&arena, mask_text(&arena, &plan->layers.devices)),
        .initialiser = initialiser
                           ? describe_call(&arena, runtime->initialising_function, initialiser)
                           : describe_call(&arena, call->hook->name, call->caller),
        .variables = variables_in_force(&arena, plan),
        .device_count = count,
        .devices = devices,
    };

    for (int logical = 0; devices && logical < count; logical++)
        devices[logical] = plan->settings.is_recorded
                               ? describe_device(&arena, call, state, logical)
                               : (struct record_device){0};
    if (arena.failed) {
        arena_release(&arena);
        return NULL;
    }
    *published = (struct published){shown, arena, runtime};
    return published;
}

/* Of a runtime's libraries, only the first that finds devices is recorded. */
static bool has_published_devices(const struct runtime *runtime)
{
    HOLD_LOCK;
    const struct published *published = published_of(runtime);

    return published && published->shown.device_count;
}

void publish_start(const struct call *call, const struct library_state *state)
{
    const struct settings *settings = &state->plan->settings;
    struct published *fresh =
        has_published_devices(state->runtime) ? NULL : describe_runtime(call, state);

    if (!fresh)
        return;

    HOLD_LOCK;
    struct published *earlier = published_of(state->runtime);
    bool lost_race = has_published_devices(state->runtime);
    struct record_runtime **end = &process_record.runtimes;

    while (*end)
        end = &(*end)->next;
    *end = &fresh->shown;
    if (earlier)
        drop_published(lost_race ? fresh : earlier);
    if (!process_record.job)
        process_record.job = text_duplicate(&lasting, settings->logger.job);
    record_file_is_wanted = settings->is_recorded;
    record_file_write();
}

void publish_unload(const struct runtime *runtime)
{
    struct published *published = published_of(runtime);

    if (published) {
        drop_published(published);
        record_file_write();
    }
}

static bool note_thread(struct record_runtime *shown, struct record_thread bound)
{
    if (!bound.id || shown->thread_count == RECORD_THREAD_LIMIT)
        return false;
    /* Under `follow`, a thread may be bound many times. The record keeps its first device. */
    for (int i = 0; i < shown->thread_count; i++)
        if (shown->threads[i].id == bound.id)
            return false;
    shown->threads[shown->thread_count++] = bound;
    publish_has_room_for_threads = shown->thread_count < RECORD_THREAD_LIMIT;
    return true;
}

void publish_thread(const struct call *call, int thread_id, int logical)
{
    HOLD_LOCK;
    struct record_thread bound = {thread_id, logical};
    struct published *published = published_of(call->state->runtime);

    if (published && note_thread(&published->shown, bound) &&
        (published->shown.next || !record_file_append_thread(bound)))
        record_file_write();
}

void publish_use(const struct call *call, int logical)
{
    HOLD_LOCK;
    struct published *published = published_of(call->state->runtime);
    struct record_device *device = published && logical < published->shown.device_count
                                       ? &published->shown.devices[logical]
                                       : NULL;
    if (device && !device->is_used) {
        device->first_use = describe_call(&published->arena, call->hook->name, call->caller);
        device->is_used = true;
        record_file_write();
    }
}

void publish_note_fork(void)
{
    record_file_note_fork();
    publish_has_room_for_threads = true;
    for (struct record_runtime *each = process_record.runtimes; each; each = each->next) {
        each->thread_count = 0;
        for (int logical = 0; logical < each->device_count; logical++)
            each->devices[logical].is_used = false;
    }
}
