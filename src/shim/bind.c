#include "shim/bind.h"

#include <errno.h>

#include "shim/device.h"
#include "shim/report_calls.h"

static bool is_translated(const struct call *call)
{
    return call->started->numbering.state == NUMBERING_TRANSLATED;
}

/* Whether a thread that selects nothing works on device 0. */
static bool has_default(const struct api *api)
{
    return !api->threads_start_unbound && !api->contexts;
}

static struct play play_of(const struct runtime *runtime)
{
    return (struct play){runtime->in_play + CHOICE_NONE, runtime->main_latest + CHOICE_NONE};
}

static void bring_into_play(struct runtime *runtime, int logical)
{
    int stored = runtime->in_play;
    int updated;

    do
        updated = play_add(stored + CHOICE_NONE, logical) - CHOICE_NONE;
    while (updated != stored && !atomic_compare_exchange_weak(&runtime->in_play, &stored, updated));
    if (updated != stored)
        hook_epoch_advance();
}

static bool is_sibling(const struct call *call, const struct library *library)
{
    const struct started *started = library->started;

    return library != call->library && started && started->runtime == call->started->runtime;
}

/* This thread's binding in another library of the runtime: its selection, if it made one. */
static const struct binding *find_sibling(const struct call *call)
{
    const struct binding *found = NULL;

    FOR_EACH_LIBRARY (library) {
        const struct binding *binding = is_sibling(call, library) ? thread_binding(library) : NULL;

        if (binding && binding->standing == THREAD_SELECTED)
            return binding;
        if (binding && (binding->standing == THREAD_PLACED || binding->standing == THREAD_PROMISED))
            found = binding;
    }
    return found;
}

static int wanted_device(const struct call *call, const struct binding *binding,
                         const struct binding *sibling)
{
    const struct started *started = call->started;

    if (started->chooser.policy == DEVICE_OFF && !is_translated(call))
        return CHOICE_NONE;
    if (sibling && sibling->standing == THREAD_SELECTED)
        return sibling->logical;
    if (thread.is_runtimes)
        return CHOICE_NONE;
    if (started->chooser.policy != DEVICE_FOLLOW && binding->standing != THREAD_FRESH)
        return binding->logical;
    if (started->chooser.policy != DEVICE_FOLLOW && sibling)
        return sibling->logical;
    return choose_device(&started->chooser, play_of(started->runtime), thread.is_main);
}

/* Leaves the thread as the runtime has it. With no device at all, it may yet be given one. */
static void leave(const struct call *call, struct binding *binding, int wanted)
{
    binding->standing = call->api->threads_start_unbound ? THREAD_FRESH : THREAD_PLACED;
    binding->logical = wanted;
    binding->is_astray = wanted != CHOICE_NONE;
}

/* Binding may create a context, which a mere question about the device must not. */
static bool is_better_promised(const struct call *call, enum need need, int target)
{
    if (need != NEEDS_CHOICE || call->api->selection_is_free ||
        call->function->ordinals[0].carrier != CARRIES_RESULT)
        return false;
    return !call->api->contexts || !device_is_alive(call, target);
}

static int move(const struct call *call, struct binding *binding, enum need need, int target)
{
    if (is_better_promised(call, need, target)) {
        binding->standing = THREAD_PROMISED;
        return 0;
    }

    int error = device_set(call, target);
    if (error) {
        notice_failed_binding(call, error);
        return error;
    }
    binding->standing = THREAD_PLACED;
    notice_bound(call, target);
    return 0;
}

static int place(const struct call *call, struct binding *binding, enum need need)
{
    const struct started *started = call->started;
    const struct binding *sibling = find_sibling(call);
    bool acts = settings_act(&started->settlement->settings);
    int wanted = wanted_device(call, binding, sibling);
    /* The runtime's default is its own device 0, which the mask may hide. */
    bool needs_default = wanted < 0 && is_translated(call) && !call->api->threads_start_unbound;
    int target = needs_default ? 0 : wanted;

    if (target == CHOICE_NONE) {
        leave(call, binding, CHOICE_NONE);
        return 0;
    }

    int ordinal = device_ask(call);
    int current = numbering_to_logical(&started->numbering, ordinal);
    bool has_moved = current >= 0 && (ordinal > 0 || !has_default(call->api));
    if (has_moved && (target < 0 || (binding->standing == THREAD_FRESH && !sibling))) {
        /* It got there through a function that the registry does not know. */
        binding->standing = THREAD_OWN;
        return 0;
    }
    if (target >= started->numbering.count) {
        notice_bad_preset(call);
        leave(call, binding, CHOICE_NONE);
        binding->standing = THREAD_FRESH;
        return acts ? call->api->invalid_device : 0;
    }
    if (target < 0 || (!acts && current != target)) {
        leave(call, binding, wanted);
        return 0;
    }

    binding->logical = wanted;
    binding->is_astray = wanted == CHOICE_SEVERAL;
    if (current == target) {
        binding->standing = THREAD_PLACED;
        return 0;
    }
    if (!needs_default && target != started->chooser.preset && !device_is_alive(call, target)) {
        leave(call, binding, CHOICE_NONE);
        return 0;
    }
    return move(call, binding, need, target);
}

/* A placed thread never moves, unless it follows, or a reset may have taken its device away. */
static bool needs_placing(const struct call *call, const struct binding *binding)
{
    if (binding->standing != THREAD_PLACED)
        return binding->standing == THREAD_FRESH || binding->standing == THREAD_PROMISED;
    return call->started->chooser.policy == DEVICE_FOLLOW || !has_default(call->api);
}

int bind_thread(const struct call *call, enum need need)
{
    struct binding *binding = thread_binding(call->library);
    int saved_errno = errno;
    int error = needs_placing(call, binding) ? place(call, binding, need) : 0;

    errno = saved_errno;
    notice_late_mask(call);
    if (error || need != NEEDS_DEVICE || binding->standing >= THREAD_SELECTED)
        return error;
    if (binding->is_astray)
        notice_unbound_thread(call, binding->logical);
    if (thread.is_main && (binding->logical >= 0 || has_default(call->api)))
        bring_into_play(call->started->runtime, binding->logical >= 0 ? binding->logical : 0);
    return 0;
}

static void note_own_device(const struct call *call, int logical)
{
    struct binding *binding = thread_binding(call->library);
    struct runtime *runtime = call->started->runtime;

    if (binding->standing != THREAD_SELECTED) {
        FOR_EACH_LIBRARY (library)
            if (is_sibling(call, library) && thread_binding(library)->standing == THREAD_SELECTED)
                thread_binding(library)->standing = THREAD_OWN;
    }
    binding->standing = THREAD_SELECTED;
    binding->logical = logical;
    if (thread.is_runtimes)
        return;
    bring_into_play(runtime, logical);
    if (call->started->chooser.policy == DEVICE_FOLLOW && thread.is_main &&
        play_of(runtime).main_latest != logical) {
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
    int logical = numbering_to_logical(&call->started->numbering, device_ask(call));

    if (logical >= 0) {
        device_note_selection(call, logical, false);
        note_own_device(call, logical);
    } else if (is_translated(call)) {
        binding->standing = THREAD_FRESH;
        binding->cells[NEEDS_CHOICE] = binding->cells[NEEDS_DEVICE] = 0;
    } else {
        binding->standing = THREAD_OWN;
    }
}

void bind_note_release(const struct call *call, int logical)
{
    struct runtime *runtime = call->started->runtime;

    if (!device_note_release(call, logical))
        return;
    if (call->api->selection_is_counted) {
        int in_play = CHOICE_NONE;

        for (int other = 0; other < call->started->numbering.count; other++)
            if (device_is_held(call, other))
                in_play = play_add(in_play, other);
        runtime->in_play = in_play - CHOICE_NONE;
    }
    hook_epoch_advance();
}
