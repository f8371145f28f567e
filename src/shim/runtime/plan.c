/* Keeping each library's plan up to date, until its runtime has counted its devices. */
#include <string.h>

#include "shim/runtime/runtime.h"

struct runtime runtimes[VENDOR_LIMIT + 1];

/* The other vendors whose runtimes may be loaded. Their variables get no `wrong-variable`. */
static uint32_t neighbours_of(const struct vendor *own)
{
    uint32_t neighbours = 0;

    FOR_EACH_LIBRARY (library)
        if (!vendor_offers(own, library->api))
            neighbours |= vendors_offering(library->api);
    return neighbours;
}

static const struct machine *machine_of(const struct runtime *runtime)
{
    return runtime->machine ? runtime->machine : &this_machine;
}

/* The plan takes over @p arena, unless the result is NULL. Nothing holds a reference to it yet. */
static struct runtime_plan *make_plan(struct arena *arena, const struct library *library)
{
    struct runtime_plan *planned = arena_alloc(arena, sizeof *planned);
    uint32_t generation = libraries_generation;
    struct evidence evidence = {
        .own = library->marks,
        .nearby = libraries_nearby,
        .environment = environ_copy(arena),
        .machine = &this_machine,
    };

    if (arena->failed)
        return NULL;

    const struct vendor *vendor = vendor_identify(library->api, &evidence, &planned->reason);
    struct runtime *runtime = &runtimes[vendor_index(vendor)];
    struct plan_inputs inputs = {
        .vendor = vendor,
        .environment = evidence.environment,
        .started_with = environ_at_start,
        .machine = machine_of(runtime),
        .neighbours = neighbours_of(vendor),
    };
    planned->runtime = runtime;
    planned->digest = environ_digest();
    planned->libraries = generation;
    if (mask_plan_make(arena, &inputs, &planned->plan) != 0)
        return NULL;
    planned->plan.settings.logger.vendor = vendor->name;
    planned->arena = *arena;
    return planned;
}

void plan_release(struct runtime_plan *planned)
{
    HOLD_LOCK;
    if (planned && --planned->references == 0)
        arena_free(planned->arena);
}

static struct runtime_plan *plan_retain(struct runtime_plan *planned)
{
    if (planned)
        planned->references++;
    return planned;
}

static void assign_plan(struct runtime_plan *_Atomic *holder, struct runtime_plan *planned)
{
    plan_release(atomic_exchange(holder, plan_retain(planned)));
}

static void use_plan(struct library *library, struct runtime_plan *planned)
{
    view_show(library, planned->plan.view);
    library->runtime = planned->runtime;
    library->failure = 0;
    assign_plan(&library->planned, planned);
}

static bool is_current(const struct runtime_plan *planned, enum look look)
{
    return planned->libraries == libraries_generation && planned->digest == environ_digest() &&
           planned->plan.inputs.machine == machine_of(planned->runtime) &&
           (look == LOOK_QUICKLY || environ_equals(planned->plan.inputs.environment));
}

const struct runtime_plan *plan_current(struct library *library, enum look look)
{
    struct runtime_plan *planned = library->planned;

    if (!planned || (!planned->runtime->fixed && !is_current(planned, look))) {
        KEEP_ERRNO;
        struct arena arena = {0};
        struct runtime_plan *fresh = make_plan(&arena, library);

        if (fresh)
            use_plan(library, fresh);
        else
            arena_release(&arena);
        planned = library->planned;
    }
    if (planned && planned->runtime->fixed && planned->runtime->fixed != planned)
        use_plan(library, planned->runtime->fixed);
    return library->planned;
}

struct runtime_plan *plan_prepare(struct library *library, enum look look)
{
    HOLD_LOCK;
    plan_current(library, look);

    struct runtime_plan *planned = plan_retain(library->planned);
    /* Update the libraries that read `environ` now: unlike getenv(), that read cannot be hooked. */
    FOR_EACH_LIBRARY (other) {
        if (planned && other != library && other->reads_environ && !other->abandoned &&
            vendor_offers(planned->plan.inputs.vendor, other->api))
            plan_current(other, look);
    }
    return planned;
}

void plan_note_read(struct library *library)
{
    assign_plan(&library->runtime->last_read, library->planned);
}

/* The plan that the runtime really read: an earlier one, if the mask has changed since then. */
static struct runtime_plan *plan_in_effect(struct runtime_plan *planned)
{
    struct runtime_plan *read = planned->runtime->last_read;
    SCRATCH_ARENA(arena);

    if (read && mask_plan_changed_variable(&arena, &read->plan, planned->plan.inputs.environment))
        return read;
    return planned;
}

struct runtime_plan *plan_conclude(struct library *library, struct runtime_plan *planned,
                                   bool is_final)
{
    HOLD_LOCK;
    struct runtime *runtime = planned->runtime;
    struct runtime_plan *concluded =
        plan_retain(runtime->fixed ? runtime->fixed : plan_in_effect(planned));

    if (is_final) {
        assign_plan(&runtime->fixed, concluded);
        use_plan(library, concluded);
    }
    plan_release(planned);
    return concluded;
}

static bool is_in_use(const struct runtime *runtime)
{
    FOR_EACH_LIBRARY (library)
        if (!library->is_companion && library->runtime == runtime)
            return true;
    return false;
}

void plan_forget(struct library *library)
{
    HOLD_LOCK;
    struct runtime *runtime = atomic_exchange(&library->runtime, NULL);

    library->reads_environ = false;
    view_show(library, NULL);
    assign_plan(&library->planned, NULL);
    if (!runtime || is_in_use(runtime))
        return;
    assign_plan(&runtime->fixed, NULL);
    assign_plan(&runtime->last_read, NULL);
    runtime->generation++;
    runtime->initialiser = NULL;
    runtime->has_caller = false;
    runtime->is_inherited = false;
    runtime->threads = (struct bind_process){0};
    runtime->opening_hook = NULL;
    if (runtime->devices)
        memset(runtime->devices, 0, MASK_ENTRY_LIMIT * sizeof(struct runtime_device));
    publish_unload(runtime);
}
