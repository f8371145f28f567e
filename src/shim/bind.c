#include "shim/bind.h"

#include <errno.h>

#include "shim/device.h"
#include "shim/report_calls.h"

static bool is_translated(const struct call *call)
{
    return call->state->numbering.state == NUMBERING_TRANSLATED;
}

/* Whether a thread that selects nothing works on device 0. */
static bool has_default(const struct interface *api)
{
    return !api->threads_start_unbound && !api->contexts;
}

static struct selections selections_of(const struct runtime *runtime)
{
    return (struct selections){runtime->selected + CHOICE_NONE, runtime->main_latest + CHOICE_NONE};
}

static void add_selection(struct runtime *runtime, int logical)
{
    int stored = runtime->selected;
    int updated;

    do
        updated = selections_add(stored + CHOICE_NONE, logical) - CHOICE_NONE;
    while (updated != stored &&
           !atomic_compare_exchange_weak(&runtime->selected, &stored, updated));
    if (updated != stored)
        hook_epoch_advance();
}

static bool is_sibling(const struct call *call, const struct library *library)
{
    const struct library_state *state = library->state;

    return library != call->library && state && state->runtime == call->state->runtime;
}

/* This thread's binding in another library of the runtime: its selection, if it made one. */
static const struct binding *find_sibling(const struct call *call)
{
    const struct binding *found = NULL;

    FOR_EACH_LIBRARY (library) {
        const struct binding *binding = is_sibling(call, library) ? thread_binding(library) : NULL;

        if (binding && binding->state == THREAD_SELECTED)
            return binding;
        if (binding && (binding->state == THREAD_BOUND || binding->state == THREAD_DEFERRED))
            found = binding;
    }
    return found;
}

static int wanted_device(const struct call *call, const struct binding *binding,
                         const struct binding *sibling)
{
    const struct library_state *state = call->state;

    if (state->chooser.policy == DEVICE_OFF && !is_translated(call))
        return CHOICE_NONE;
    if (sibling && sibling->state == THREAD_SELECTED)
        return sibling->logical;
    if (thread.is_runtimes)
        return CHOICE_NONE;
    if (state->chooser.policy != DEVICE_FOLLOW && binding->state != THREAD_FRESH)
        return binding->logical;
    if (state->chooser.policy != DEVICE_FOLLOW && sibling)
        return sibling->logical;
    return choose_device(&state->chooser, selections_of(state->runtime), thread.is_main);
}

/* Leaves the thread as the runtime has it. With no device at all, it may yet be given one. */
static void leave(const struct call *call, struct binding *binding, int wanted)
{
    binding->state = call->api->threads_start_unbound ? THREAD_FRESH : THREAD_BOUND;
    binding->logical = wanted;
    binding->on_wrong_device = wanted != CHOICE_NONE;
}

/* Binding may create a context, which a mere question about the device must not. */
static bool is_better_deferred(const struct call *call, enum need need, int target)
{
    if (need != NEEDS_CHOICE || call->api->selection_is_free ||
        call->function->ordinals[0].carrier != CARRIES_RESULT)
        return false;
    return !call->api->contexts || !device_is_alive(call, target);
}

static int move(const struct call *call, struct binding *binding, enum need need, int target)
{
    if (is_better_deferred(call, need, target)) {
        binding->state = THREAD_DEFERRED;
        return 0;
    }

    int error = device_set(call, target);
    if (error) {
        report_failed_binding(call, error);
        return error;
    }
    binding->state = THREAD_BOUND;
    report_bound(call, target);
    return 0;
}

static int place(const struct call *call, struct binding *binding, enum need need)
{
    const struct library_state *state = call->state;
    const struct binding *sibling = find_sibling(call);
    bool acts = settings_act(&state->plan->settings);
    int wanted = wanted_device(call, binding, sibling);
    /* The runtime's default is its own device 0, which the mask may hide. */
    bool needs_default = wanted < 0 && is_translated(call) && !call->api->threads_start_unbound;
    int target = needs_default ? 0 : wanted;

    if (target == CHOICE_NONE) {
        leave(call, binding, CHOICE_NONE);
        return 0;
    }

    int ordinal = device_ask(call);
    int current = numbering_to_logical(&state->numbering, ordinal);
    bool has_moved = current >= 0 && (ordinal > 0 || !has_default(call->api));
    if (has_moved && (target < 0 || (binding->state == THREAD_FRESH && !sibling))) {
        /* It got there through a function that the registry does not know. */
        binding->state = THREAD_OWN;
        return 0;
    }
    if (target >= state->numbering.count) {
        report_bad_preset(call);
        leave(call, binding, CHOICE_NONE);
        binding->state = THREAD_FRESH;
        return acts ? call->api->invalid_device : 0;
    }
    if (target < 0 || (!acts && current != target)) {
        leave(call, binding, wanted);
        return 0;
    }

    binding->logical = wanted;
    binding->on_wrong_device = wanted == CHOICE_SEVERAL;
    if (current == target) {
        binding->state = THREAD_BOUND;
        return 0;
    }
    if (!needs_default && target != state->chooser.preset && !device_is_alive(call, target)) {
        leave(call, binding, CHOICE_NONE);
        return 0;
    }
    return move(call, binding, need, target);
}

/* A placed thread never moves, unless it follows, or a reset may have taken its device away. */
static bool needs_placing(const struct call *call, const struct binding *binding)
{
    if (binding->state != THREAD_BOUND)
        return binding->state == THREAD_FRESH || binding->state == THREAD_DEFERRED;
    return call->state->chooser.policy == DEVICE_FOLLOW || !has_default(call->api);
}

int bind_thread(const struct call *call, enum need need)
{
    struct binding *binding = thread_binding(call->library);
    int saved_errno = errno;
    int error = needs_placing(call, binding) ? place(call, binding, need) : 0;

    errno = saved_errno;
    report_late_mask(call);
    if (error || need != NEEDS_DEVICE || binding->state >= THREAD_SELECTED)
        return error;
    if (binding->on_wrong_device)
        report_unbound_thread(call, binding->logical);
    if (thread.is_main && (binding->logical >= 0 || has_default(call->api)))
        add_selection(call->state->runtime, binding->logical >= 0 ? binding->logical : 0);
    return 0;
}

static void note_own_device(const struct call *call, int logical)
{
    struct binding *binding = thread_binding(call->library);
    struct runtime *runtime = call->state->runtime;

    if (binding->state != THREAD_SELECTED) {
        FOR_EACH_LIBRARY (library)
            if (is_sibling(call, library) && thread_binding(library)->state == THREAD_SELECTED)
                thread_binding(library)->state = THREAD_OWN;
    }
    binding->state = THREAD_SELECTED;
    binding->logical = logical;
    if (thread.is_runtimes)
        return;
    add_selection(runtime, logical);
    if (call->state->chooser.policy == DEVICE_FOLLOW && thread.is_main &&
        selections_of(runtime).main_latest != logical) {
        runtime->main_latest = logical - CHOICE_NONE;
        hook_epoch_advance();
    }
}

void bind_note_selection(const struct call *call, int logical)
{
    device_note_selection(call, logical, true);
    note_own_device(call, logical);
}

void bind_note_context(const struct call *call)
{
    struct binding *binding = thread_binding(call->library);
    int logical = numbering_to_logical(&call->state->numbering, device_ask(call));

    if (logical >= 0) {
        device_note_selection(call, logical, false);
        note_own_device(call, logical);
    } else if (is_translated(call)) {
        binding->state = THREAD_FRESH;
        binding->cells[NEEDS_CHOICE] = binding->cells[NEEDS_DEVICE] = 0;
    } else {
        binding->state = THREAD_OWN;
    }
}

void bind_note_release(const struct call *call, int logical)
{
    struct runtime *runtime = call->state->runtime;

    if (!device_note_release(call, logical))
        return;
    if (call->api->selection_is_counted) {
        int selected = CHOICE_NONE;

        for (int other = 0; other < call->state->numbering.count; other++)
            if (device_is_held(call, other))
                selected = selections_add(selected, other);
        runtime->selected = selected - CHOICE_NONE;
    }
    hook_epoch_advance();
}
