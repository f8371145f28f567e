/* Turns a thread's calls into events for core/bind/rule.h, and acts on its decisions. */
#include <string.h>

#include "shim/runtime/runtime.h"

static inline struct thread_runtime *thread_on(const struct runtime *runtime)
{
    struct thread_runtime *own = &thread.runtimes[runtime - runtimes];

    if (own->generation != runtime->generation)
        *own = (struct thread_runtime){.generation = runtime->generation};
    return own;
}

void bind_note_caller(struct runtime *runtime)
{
    if (!runtime->has_caller && thread.kind != THREAD_INTERNAL &&
        !atomic_exchange(&runtime->has_caller, true))
        thread_on(runtime)->is_first_caller = true;
}

static inline struct bind_facts facts_of(const struct call *call, const struct thread_runtime *own)
{
    return (struct bind_facts){
        .api = call->api,
        .chooser = &call->state->chooser,
        .numbering = &call->state->numbering,
        .kind = thread.kind == THREAD_WORKER && own->is_first_caller ? THREAD_FIRST_CALLER
                                                                     : thread.kind,
    };
}

static void explain_finding(const struct call *call, const struct bind_decision *decision,
                            struct bind_event event)
{
    const struct runtime *runtime = call->state->runtime;
    struct call blamed = *call;
    int logical = decision->thread.logical;

    if (decision->finding == FINDING_BAD_ORDINAL) {
        blamed.hook = NULL;
        logical = call->state->chooser.preset;
    } else if (decision->finding == FINDING_STRAY_CONTEXT && event.kind == BIND_OPENED) {
        logical = event.logical;
    } else if (decision->finding == FINDING_STRAY_CONTEXT) {
        /* Device 0 was opened earlier, and only this selection shows that to be a mistake. */
        blamed.hook = runtime->opening_hook;
        blamed.caller = runtime->opening_caller;
        logical = 0;
    }
    explain(&blamed, decision->finding, logical);
}

static bool is_followed_main_thread(const struct call *call)
{
    return thread.kind == THREAD_MAIN && call->state->chooser.policy == DEVICE_FOLLOW;
}

/* Applies an event that follows a call. It may change the state that all threads share. */
static void apply_event(const struct call *call, enum bind_event_kind kind, int logical)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_runtime *own = thread_on(runtime);
    struct bind_facts facts = facts_of(call, own);
    struct bind_event event = {.kind = kind, .logical = logical};
    struct bind_process before = runtime->threads;
    struct bind_decision decision;
    bool has_changed;

    do {
        decision = bind_decide(&facts, before, &own->binding, event);
        has_changed = memcmp(&before, &decision.process, sizeof before) != 0;
    } while (has_changed &&
             !atomic_compare_exchange_weak(&runtime->threads, &before, decision.process));
    own->binding = decision.thread;
    if (has_changed && is_followed_main_thread(call))
        hook_epoch_advance();
    if (decision.finding != FINDING_NONE)
        explain_finding(call, &decision, event);
}

void bind_note_opening(const struct call *call, int logical)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_library *own = thread_in(call->library);

    if (logical < 0 || own->opened & device_bit(logical))
        return;
    own->opened |= device_bit(logical);
    own->quick = 0;
    if (logical == 0 && !runtime->opening_hook) {
        runtime->opening_caller = call->caller;
        runtime->opening_hook = call->hook;
    }
    publish_use(call, logical);
    apply_event(call, BIND_OPENED, logical);
}

static enum bind_event_kind kind_of(const struct call *call, enum need need)
{
    if (need == NEEDS_CONTEXT)
        return BIND_CHECKS_CONTEXT;
    if (need != NEEDS_ANSWER)
        return BIND_USES;
    return call->function->ordinals[0].carrier == CARRIES_RESULT ? BIND_ASKS_DEVICE
                                                                 : BIND_ASKS_CONTEXT;
}

static int move_thread(const struct call *call, struct thread_library *library, int logical)
{
    int error = device_set(call, logical);

    if (error) {
        /* In a forked child, the finding `forked` has already given the cause. */
        if (!call->state->runtime->is_inherited)
            explain(call, FINDING_RUNTIME_ERROR, error);
        return error;
    }
    library->only_shim_has_set = true;
    if (call->state->plan->settings.log >= LOG_INFO)
        explain_bound(call, logical);
    if (publish_has_room_for_threads)
        publish_thread(call, thread_id(), logical);
    return 0;
}

static struct readiness decide_and_act(const struct call *call, struct thread_library *library,
                                       enum need need, struct bind_event event)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_runtime *own = thread_on(runtime);
    struct bind_facts facts = facts_of(call, own);
    struct bind_decision decision = bind_decide(&facts, runtime->threads, &own->binding, event);

    if (decision.target >= 0 && decision.target != event.logical && device_can_close(call->api) &&
        !device_is_open(call, decision.target)) {
        event.target_is_closed = true;
        decision = bind_decide(&facts, runtime->threads, &own->binding, event);
    }

    int error = decision.action == BIND_MOVE ? move_thread(call, library, decision.target) : 0;
    if (error)
        return (struct readiness){.error = error};
    own->binding = decision.thread;
    library->has_called = true;
    if (decision.finding != FINDING_NONE)
        explain_finding(call, &decision, event);
    if (decision.action == BIND_FAIL)
        return (struct readiness){.error = call->api->invalid_device};
    if (decision.action == BIND_ANSWER)
        return (struct readiness){.answer = (int16_t)decision.target};
    if (call->state->plan->settings.lacks_rank && event.kind == BIND_USES &&
        decision.thread.state != BIND_OWN)
        explain(call, FINDING_BAD_SETTING, 0);
    if (need == NEEDS_OPENING) {
        bind_note_opening(call, decision.action == BIND_MOVE ? decision.target : event.logical);
        library->quick = library->visited & library->opened;
    }
    return (struct readiness){.answer = CHOICE_NONE, .lasts = decision.is_settled};
}

struct readiness bind_thread(const struct call *call, struct thread_library *library,
                             enum need need)
{
    KEEP_ERRNO;

    if (!library->has_called && call->state->runtime->checked_changes != environ_mask_changes)
        explain_late_mask(call, false);

    struct bind_event event = {kind_of(call, need), device_ask(call),
                               .is_first = !library->has_called};
    return decide_and_act(call, library, need, event);
}

/* Clears this thread's cells in every library, so that its calls enter the shim after a move. */
static void clear_cells(const struct call *call, bool may_have_no_device)
{
    FOR_EACH_LIBRARY (library) {
        struct thread_library *own = thread_in(library);

        own->cells[NEEDS_OPENING] = 0;
        if (may_have_no_device)
            own->cells[NEEDS_ANSWER] = own->cells[NEEDS_CONTEXT] = own->cells[NEEDS_DEVICE] = 0;
        /* Under `follow`, the shim must see each set-device of the main thread. */
        if (is_followed_main_thread(call))
            own->quick = own->visited = 0;
    }
}

void bind_note_set(const struct call *call, int logical)
{
    struct thread_library *own = thread_in(call->library);
    KEEP_ERRNO;

    if (!own->visited)
        explain_late_mask(call, true);
    apply_event(call, BIND_SET, logical);
    device_note_set(call, logical, true);
    if (call->state->calls.set_device_opens)
        bind_note_opening(call, logical);
    clear_cells(call, false);
    own->has_called = true;
    own->only_shim_has_set = false;
    if (!thread_on(call->state->runtime)->binding.pushes)
        own->visited |= device_bit(logical);
    thread_switch(own, logical);
}

void bind_note_context(const struct call *call)
{
    enum role role = call->function->role;
    KEEP_ERRNO;
    int logical = device_ask(call);

    apply_event(call,
                role == ROLE_PUSH  ? BIND_PUSHED
                : role == ROLE_POP ? BIND_POPPED
                                   : BIND_SET,
                logical);
    device_note_set(call, logical, false);
    clear_cells(call, role == ROLE_POP || logical < 0);
    thread_in(call->library)->has_called = true;
}

/* After the shim's own set-device, HIP ignores hipSetValidDevices(). So set that device here. */
void bind_note_preference(const struct call *call, int logical)
{
    KEEP_ERRNO;

    if (thread_in(call->library)->only_shim_has_set)
        device_set(call, logical);
    bind_note_context(call);
}

void bind_note_release(const struct call *call, int logical)
{
    if (!device_note_release(call, logical))
        return;
    if (call->api->selection_is_counted)
        apply_event(call, BIND_RELEASED, logical);
    hook_epoch_advance();
}

/* Ask for the device: PyTorch makes no set-device call if the thread is on that device already. */
void bind_note_selection(void)
{
    KEEP_ERRNO;

    FOR_EACH_LIBRARY (library) {
        struct call call = {.library = library, .api = library->api, .state = library->state};
        int logical =
            call.state && thread_in(library)->has_called ? device_ask(&call) : CHOICE_NONE;

        if (logical != CHOICE_NONE)
            apply_event(&call, BIND_SELECTED, logical);
    }
}
