#include "shim/runtime.h"

#include <errno.h>
#include <string.h>

#include "core/finding_calls.h"
#include "core/identify.h"
#include "shim/device.h"
#include "shim/environ.h"
#include "shim/process.h"
#include "shim/report.h"
#include "shim/report_calls.h"
#include "util/machine.h"

/* One for each vendor, and the last for unknown_vendor. */
static struct runtime runtimes[VENDOR_LIMIT + 1];

static struct runtime *runtime_of(const struct vendor *vendor)
{
    uint32_t bit = vendor_bit(vendor);

    return &runtimes[bit ? __builtin_ctz(bit) : VENDOR_LIMIT];
}

static uint32_t neighbours_of(const struct vendor *own)
{
    uint32_t neighbours = 0;

    FOR_EACH_LIBRARY (library)
        FOR_EACH_VENDOR (vendor)
            if (vendor_offers(vendor, library->api) && !vendor_offers(own, library->api))
                neighbours |= vendor_bit(vendor);
    return neighbours;
}

static const struct runtime_plan *make_plan(struct arena *arena, const struct library *library)
{
    struct runtime_plan *planned = arena_alloc(arena, sizeof *planned);
    uintptr_t digest = environ_digest();
    struct evidence evidence = {
        .own = library->marks,
        .nearby = libraries_nearby,
        .environment = environ_copy(arena),
        .machine = &this_machine,
    };

    if (arena->failed)
        return NULL;

    const struct vendor *vendor = vendor_identify(library->api, &evidence, &planned->reason);
    struct plan_inputs inputs = {
        .vendor = vendor,
        .environment = evidence.environment,
        .started_with = process.started_with,
        .machine = &this_machine,
        .neighbours = neighbours_of(vendor),
    };
    planned->digest = digest;
    planned->runtime = runtime_of(vendor);
    mask_plan_make(arena, &inputs, &planned->plan);
    planned->view = environment_edit(arena, inputs.environment, planned->plan.view);
    return arena->failed ? NULL : planned;
}

/* Plans are never freed, so a runtime that keeps failing gets one only for a new mask. */
static bool is_current(const struct library *library, const struct runtime_plan *planned,
                       enum look look)
{
    struct arena arena = {0};

    if ((look == LOOK_QUICKLY && environ_digest() == planned->digest) ||
        environ_equals(planned->plan.inputs.environment))
        return true;
    if (!library->failure)
        return false;

    bool same = !mask_plan_changed_variable(&arena, &planned->plan, environ_copy(&arena));
    arena_release(&arena);
    return same;
}

/* An earlier plan that can stand in for @p fresh, or NULL. */
static const struct runtime_plan *find_spare(const struct library *library,
                                             const struct runtime_plan *fresh)
{
    const struct runtime_plan *fixed = fresh->runtime->fixed;
    const struct runtime_plan *spare = library->spare_plan;

    if (fixed)
        return fixed;
    return spare && spare->runtime == fresh->runtime &&
                   environ_equals(spare->plan.inputs.environment)
               ? spare
               : NULL;
}

static const struct runtime_plan *use(struct library *library, const struct runtime_plan *planned)
{
    const struct runtime_plan *fixed = planned->runtime->fixed;

    if (fixed)
        planned = fixed;
    library->planned = planned;
    library->view = planned->view;
    return planned;
}

const struct runtime_plan *runtime_plan_for(struct library *library, enum look look)
{
    const struct runtime_plan *planned = library->planned;
    int saved_errno = errno;

    if (!planned || (!planned->runtime->fixed && !is_current(library, planned, look))) {
        struct arena arena = {0};
        const struct runtime_plan *fresh = make_plan(&arena, library);
        const struct runtime_plan *spare = fresh ? find_spare(library, fresh) : NULL;

        if (fresh &&
            atomic_compare_exchange_strong(&library->planned, &planned, spare ? spare : fresh))
            planned = spare ? spare : fresh;
        if (planned != fresh || !fresh)
            arena_release(&arena);
    }
    errno = saved_errno;
    return planned ? use(library, planned) : NULL;
}

const struct runtime_plan *runtime_prepare(struct library *library, enum look look)
{
    const struct runtime_plan *planned = runtime_plan_for(library, look);

    /* A getenv() brings its own view up to date, but nothing tells when `environ` is read. */
    FOR_EACH_LIBRARY (other) {
        if (planned && other != library && other->reads_environ && !other->abandoned &&
            vendor_offers(planned->plan.inputs.vendor, other->api))
            runtime_plan_for(other, look);
    }
    return planned;
}

static void note_initialiser(struct runtime *runtime, const struct call *call)
{
    if (atomic_exchange(&runtime->has_initialiser, true))
        return;
    strncpy(runtime->initialising_function, call->hook->name, FUNCTION_NAME_SIZE - 1);
    runtime->initialiser = call->caller;
}

void runtime_note_passive(const struct call *call)
{
    const struct runtime_plan *planned = call->library->planned;

    if (planned && planned->runtime->last_read)
        note_initialiser(planned->runtime, call);
}

static struct answer count_devices(const struct call *call, int init_error)
{
    const struct interface *api = call->api;
    struct answer answer = {.api = api, .function = call->hook->name, .error = init_error};

    if (!init_error || init_error == api->already_initialised) {
        int (*count)(int *) = (int (*)(int *))library_function(call->library, api->count_function);

        answer.function = api->count_function;
        answer.error = count(&answer.count);
    }
    return answer;
}

static bool is_broken(const struct answer *answer)
{
    return answer->error && answer->error != answer->api->no_device;
}

/* What the runtime read is what counts, even if the variables have changed since. */
static const struct runtime_plan *fix(const struct runtime_plan *planned)
{
    struct runtime *runtime = planned->runtime;
    const struct runtime_plan *read = runtime->last_read;
    const struct runtime_plan *earlier = NULL;
    struct arena arena = {0};

    if (read && mask_plan_changed_variable(&arena, &read->plan, planned->plan.inputs.environment))
        planned = read;
    arena_release(&arena);
    return atomic_compare_exchange_strong(&runtime->fixed, &earlier, planned) ? planned : earlier;
}

static struct library_state *conclude(struct arena *arena, const struct call *call,
                                      const struct runtime_plan *planned,
                                      const struct answer *answer)
{
    struct library_state *state = arena_alloc(arena, sizeof *state);

    if (!state)
        return NULL;
    state->runtime = planned->runtime;
    state->plan = &planned->plan;
    state->calls = device_find_calls(call->library);
    numbering_make(arena, state->plan, answer, &state->numbering);
    state->chooser =
        chooser_make(arena, state->plan, state->numbering.count, &state->numbering.findings);
    return arena->failed ? NULL : state;
}

static bool is_same_start(const struct library_state *one, const struct library_state *other)
{
    return one->plan == other->plan && one->numbering.state == other->numbering.state &&
           one->numbering.runtime_count == other->numbering.runtime_count &&
           memcmp(&one->calls, &other->calls, sizeof one->calls) == 0;
}

static void start(struct call *call, const struct runtime_plan *planned, int init_error)
{
    struct library *library = call->library;
    struct answer answer = {.api = call->api};
    struct arena arena = {0};

    if (!findings_refuse(planned->plan.findings))
        answer = count_devices(call, init_error);
    if (is_broken(&answer)) {
        /* The driver may yet come up, so the next call asks again. */
        if (!init_error && answer.error == call->api->not_initialised)
            return;
        if (atomic_exchange(&library->failure, answer.error) == answer.error)
            return;
    } else {
        planned = use(library, fix(planned));
        note_initialiser(planned->runtime, call);
    }
    answer.missed_view = !planned->runtime->last_read && !library->reads_environ;

    const struct library_state *fresh = conclude(&arena, call, planned, &answer);
    const struct library_state *spare = library->spare_state;
    const struct library_state *state =
        fresh && spare && is_same_start(fresh, spare) ? spare : fresh;

    if (state && state->numbering.state == NUMBERING_BROKEN) {
        report_findings(&planned->plan.settings, state->numbering.findings);
    } else if (state && atomic_compare_exchange_strong(&library->state, &call->state, state)) {
        call->state = state;
        report_started(call, planned);
    }
    if (!fresh || call->state != fresh)
        arena_release(&arena);
}

void runtime_start(struct call *call, const struct runtime_plan *planned, int init_error)
{
    int saved_errno = errno;

    start(call, planned, init_error);
    errno = saved_errno;
}

static bool is_in_use(const struct runtime *runtime)
{
    FOR_EACH_LIBRARY (library) {
        const struct runtime_plan *planned = library->planned;

        if (!library->is_companion && planned && planned->runtime == runtime)
            return true;
    }
    return false;
}

void runtime_unload(struct library *library)
{
    const struct runtime_plan *planned = library->planned;

    library->spare_plan = planned;
    library->spare_state = library->state;
    library_remove(library);
    if (!planned)
        return;

    struct runtime *runtime = planned->runtime;
    if (is_in_use(runtime))
        return;
    runtime->fixed = NULL;
    runtime->last_read = NULL;
    runtime->initialiser = NULL;
    runtime->has_initialiser = false;
    runtime->checked_version = 0;
    runtime->is_inherited = false;
    runtime->selected = 0;
    runtime->main_latest = 0;
    device_forget_references(runtime);
}

bool runtimes_note_fork(void)
{
    bool has_inherited = false;

    FOR_EACH_LIBRARY (library) {
        const struct library_state *state = library->state;

        if (state && state->numbering.count) {
            state->runtime->is_inherited = true;
            has_inherited = true;
        }
    }
    if (has_inherited)
        hook_epoch_advance();
    return has_inherited;
}
