#include "shim/runtime/bind.h"

#include <errno.h>

#include "shim/report/publish.h"
#include "shim/report/report_calls.h"
#include "shim/runtime/device.h"
#include "shim/runtime/selections.h"
#include "shim/runtime/uses.h"

void bind_note_caller(struct runtime *runtime)
{
    if (!runtime->has_caller && thread.kind != THREAD_RUNTIMES &&
        !atomic_exchange(&runtime->has_caller, true))
        selections_of_thread(runtime)->is_first_caller = true;
}

static bool is_sibling(const struct call *call, const struct library *library)
{
    return library != call->library && library->state && library->runtime == call->state->runtime;
}

/* This thread's binding in another library of the runtime: its selection, if it made one. */
static struct binding find_sibling(const struct call *call)
{
    struct binding found = {0};

    FOR_EACH_LIBRARY (library) {
        struct binding binding = is_sibling(call, library) ? thread_in(library)->binding : found;

        if (binding.state == BINDING_SELECTED)
            return binding;
        if (binding.state == BINDING_BOUND || binding.state == BINDING_DEFERRED)
            found = binding;
    }
    return found;
}

static enum binding_call call_kind(enum need need)
{
    if (need == NEEDS_DEVICE)
        return BINDING_USES;
    return need == NEEDS_CHOICE ? BINDING_ASKS_DEVICE : BINDING_ASKS_CONTEXT;
}

static int place(const struct call *call, struct thread_library *own, enum binding_call kind)
{
    const struct library_state *state = call->state;
    struct thread_runtime *history = selections_of_thread(state->runtime);
    bool is_first_caller = thread.kind == THREAD_WORKER && history->is_first_caller;
    struct binding_facts facts = {
        .api = call->api,
        .chooser = &state->chooser,
        .numbering = &state->numbering,
        .acts = settings_act(&state->plan->settings),
        .call = kind,
        .kind = is_first_caller ? THREAD_FIRST_CALLER : thread.kind,
        .has_asked = history->has_asked,
        .sibling = find_sibling(call),
        .selections = selections_gather(call, history),
        .ordinal = -1,
    };
    int target = binding_target(own->binding, &facts);

    if (target != CHOICE_NONE) {
        facts.ordinal = device_ask(call);
        target = binding_target(own->binding, &facts);
    }
    if (target >= 0 && target < state->numbering.count)
        facts.target_is_alive = device_is_alive(call, target);

    struct binding_decision decision = binding_decide(own->binding, &facts);
    int error = decision.action == BINDING_SET ? device_set(call, target) : 0;
    if (error) {
        report_failed_binding(call, error);
        return error;
    }
    if (decision.action == BINDING_SET) {
        own->only_shim_has_set = true;
        report_bound(call, target);
        publish_thread(call, target);
    }
    own->lacks_context = kind == BINDING_ASKS_CONTEXT && decision.action == BINDING_KEEP &&
                         decision.binding.state == BINDING_BOUND && decision.binding.logical < 0;
    own->binding = decision.binding;
    if (decision.action != BINDING_BAD_PRESET)
        return 0;
    report_bad_preset(call);
    return facts.acts ? call->api->invalid_device : 0;
}

/* Where the thread is while it has selected nothing. */
static int home_of(const struct call *call, struct binding binding)
{
    bool is_placed = binding.state == BINDING_BOUND || binding.state == BINDING_DEFERRED;

    if (is_placed && binding.logical >= 0 && binding.finding != BINDING_IS_UNBOUND)
        return binding.logical;
    return call->api->threads_start_unbound ? CHOICE_NONE : 0;
}

static void note_use(const struct call *call, struct thread_library *own, bool has_device)
{
    struct binding *binding = &own->binding;
    bool is_home = binding->state != BINDING_SELECTED || own->selection->home == binding->logical;

    if (binding->finding == BINDING_IS_MOVED && is_home) {
        report_thread_moved(call, binding->logical,
                            selections_of_thread(call->state->runtime)->mover_id);
        binding->finding = BINDING_IS_QUIET;
    }
    if (binding->state >= BINDING_SELECTED)
        return;
    if (call->state->plan->settings.lacks_rank)
        report_no_rank(call);
    if (binding->finding == BINDING_IS_UNBOUND)
        report_unbound_thread(call, binding->logical);
    if (has_device && home_of(call, *binding) >= 0)
        selections_note_use(call, home_of(call, *binding));
}

int bind_thread(const struct call *call, enum need need)
{
    struct thread_library *own = thread_in(call->library);
    enum binding_call kind = call_kind(need);
    int saved_errno = errno;
    int error = 0;

    if (kind == BINDING_ASKS_DEVICE)
        selections_of_thread(call->state->runtime)->has_asked = true;
    if (own->binding.state == BINDING_FRESH)
        report_late_mask(call, false);
    if (binding_is_open(own->binding, call->api, &call->state->chooser))
        error = place(call, own, kind);
    if (!error && kind == BINDING_USES)
        note_use(call, own, own->binding.logical >= 0 || binding_has_default(call->api));
    errno = saved_errno;
    return error;
}

/* Where the thread was before a selection. Another library may have placed it. */
static int home_before(const struct call *call, struct binding binding)
{
    return home_of(call, binding.state == BINDING_FRESH ? find_sibling(call) : binding);
}

static void note_own_device(const struct call *call, int logical)
{
    struct thread_library *own = thread_in(call->library);
    struct binding *binding = &own->binding;

    selections_note(call, home_before(call, *binding), logical);
    if (binding->state != BINDING_SELECTED) {
        FOR_EACH_LIBRARY (library) {
            struct thread_library *other = is_sibling(call, library) ? thread_in(library) : NULL;

            if (other && other->binding.state == BINDING_SELECTED) {
                other->binding.state = BINDING_OWN;
                other->repeatable = other->use_cell = 0;
            }
        }
    }
    binding->state = BINDING_SELECTED;
    binding->logical = logical;
    /* A guard goes back to the device that its thread was moved to. The next use must tell. */
    if (binding->finding == BINDING_IS_MOVED && own->selection->vacant != CHOICE_NONE)
        own->repeatable = own->cells[NEEDS_DEVICE] = 0;
    else
        binding->finding = BINDING_IS_QUIET;
    if (own->only_shim_has_set)
        own->repeatable = 0;
    uses_note_selection(call, logical);
}

void bind_note_selection(const struct call *call, int logical)
{
    int saved_errno = errno;

    if (thread_in(call->library)->binding.state != BINDING_SELECTED)
        report_late_mask(call, true);
    thread_in(call->library)->only_shim_has_set = false;
    note_own_device(call, logical);
    device_note_selection(call, logical, true);
    errno = saved_errno;
}

static void set_binding(struct thread_library *own, struct binding binding)
{
    own->binding = binding;
    own->repeatable = 0;
    own->cells[NEEDS_CHOICE] = own->cells[NEEDS_CONTEXT] = 0;
    own->cells[NEEDS_DEVICE] = own->use_cell = 0;
}

/* Returns whether the thread is as it was before its first push. */
static bool note_stack(const struct call *call, struct thread_library *own, int logical)
{
    struct thread_runtime *history = selections_of_thread(call->state->runtime);

    if (call->function->role == ROLE_PUSH && history->push_depth++ == 0) {
        history->binding_before_push = own->binding;
        selections_save(call, home_before(call, own->binding));
    }
    if (call->function->role != ROLE_POP || !history->push_depth || --history->push_depth)
        return false;

    struct binding before = history->binding_before_push;
    bool had_device = before.state != BINDING_FRESH && before.logical >= 0;
    selections_restore(call);
    /* HIP's pop leaves the thread on the device that it pushed. */
    if (!call->api->contexts && logical != (had_device ? before.logical : 0))
        before = (struct binding){.state = BINDING_OWN};
    set_binding(own, before);
    return true;
}

static void note_own_context(const struct call *call, struct thread_library *own, int logical)
{
    bool is_translated = call->state->numbering.state == NUMBERING_TRANSLATED;

    if (logical < 0) {
        set_binding(own, (struct binding){.logical = CHOICE_NONE,
                                          .state = is_translated ? BINDING_FRESH : BINDING_OWN});
        return;
    }
    note_own_device(call, logical);
    device_note_selection(call, logical, false);
}

void bind_note_context(const struct call *call)
{
    struct thread_library *own = thread_in(call->library);
    int saved_errno = errno;
    int logical = numbering_to_logical(&call->state->numbering, device_ask(call));
    /* A static cudart that finds no context sets that of device 0. */
    bool is_fall_back =
        own->lacks_context && logical == 0 && call->hook->real == call->state->calls.set_context;

    own->lacks_context = false;
    if (is_fall_back)
        note_use(call, own, true);
    else if (!note_stack(call, own, logical))
        note_own_context(call, own, logical);
    errno = saved_errno;
}

/* HIP takes the shim's set-device for the thread's own, and then ignores the preference. */
void bind_note_preference(const struct call *call, int logical)
{
    int saved_errno = errno;

    if (thread_in(call->library)->only_shim_has_set)
        device_set(call, logical);
    errno = saved_errno;
    bind_note_context(call);
}

void bind_note_question(const struct call *call, int logical, bool is_active)
{
    struct binding binding = thread_in(call->library)->binding;

    if (binding.state != BINDING_SELECTED)
        binding = find_sibling(call);
    if (binding.state == BINDING_SELECTED)
        selections_note_question(call, binding.logical, logical, is_active);
}

void bind_note_release(const struct call *call, int logical)
{
    if (device_note_release(call, logical))
        hook_epoch_advance();
}
