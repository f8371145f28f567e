#include "core/bind/rule.h"

enum {
    SEVERAL = 2,
};

static struct device_set set_of(int logical)
{
    return logical < 0 ? (struct device_set){0} : (struct device_set){1, (uint16_t)logical};
}

static bool is_only(struct device_set set, int logical)
{
    return set.size == 1 && set.logical == logical;
}

static void set_add(struct device_set *set, int logical)
{
    *set = !set->size || is_only(*set, logical) ? set_of(logical) : (struct device_set){SEVERAL, 0};
}

static void set_remove(struct device_set *set, int logical)
{
    if (is_only(*set, logical))
        *set = set_of(CHOICE_NONE);
}

static bool is_question(struct bind_event event)
{
    return event.kind == BIND_ASKS_DEVICE || event.kind == BIND_ASKS_CONTEXT;
}

/* True only on Ascend. A CUDA thread with no context counts as on device 0, which cudart takes. */
static bool has_no_device(const struct bind_facts *facts, struct bind_event event)
{
    return event.logical == CHOICE_NONE && facts->api->threads_start_unbound;
}

/* Whether @p set has a device other than the one that the thread gets if it is left alone. */
static bool differs_from_default(const struct bind_facts *facts, struct bind_event event,
                                 struct device_set set)
{
    return set.size && (has_no_device(facts, event) || !is_only(set, 0));
}

/* The rule of `auto`, for a thread that has set no device. */
static void infer_device(const struct bind_facts *facts, struct bind_event event,
                         struct bind_decision *decision)
{
    struct device_set by_main = decision->process.selected_by_main;
    struct device_set by_workers = decision->process.selected_by_workers;
    bool is_worker = facts->kind == THREAD_WORKER;

    if (is_worker && by_main.size == 1) {
        decision->thread.logical = by_main.logical;
    } else if (is_worker && !by_main.size && by_workers.size == 1 && !is_question(event)) {
        decision->thread.logical = by_workers.logical;
        if (differs_from_default(facts, event, by_workers))
            decision->thread.pending = FINDING_THREAD_MOVED;
    } else if (differs_from_default(facts, event,
                                    is_worker ? decision->process.set_by_any : by_main)) {
        decision->thread.pending = FINDING_UNBOUND_THREAD;
    }
}

/* Sets `d->thread.logical` to the thread's device, or to CHOICE_NONE for the runtime's default. */
static void choose_device(const struct bind_facts *facts, struct bind_event event,
                          struct bind_decision *decision)
{
    const struct chooser *chooser = facts->chooser;
    struct bind_thread *thread = &decision->thread;

    thread->logical = CHOICE_NONE;
    thread->pending = FINDING_NONE;
    if (facts->kind == THREAD_INTERNAL)
        return;
    if (facts->kind != THREAD_MAIN && chooser->policy == DEVICE_AUTO)
        infer_device(facts, event, decision);
    if (facts->kind != THREAD_MAIN && chooser->policy == DEVICE_FOLLOW &&
        decision->process.selected_by_main.size)
        thread->logical = decision->process.selected_by_main.logical;

    /*
     * ASCEND_DEVICE_ID applies only to a use that would otherwise fail. A get-device must still
     * fail, because torch_npu then selects a device itself.
     */
    bool takes_preset =
        chooser_is_named(chooser) || (event.kind == BIND_USES && has_no_device(facts, event));
    if (thread->logical == CHOICE_NONE && chooser->preset != CHOICE_NONE && takes_preset) {
        thread->logical = chooser->preset;
        thread->pending = FINDING_NONE;
    }
}

static bool is_translated(const struct bind_facts *facts)
{
    return facts->numbering->state == NUMBERING_TRANSLATED;
}

/* Whether the thread is as the runtime makes a new one: with no device, or on its own device 0. */
static inline bool is_untouched(const struct bind_facts *facts, struct bind_event event)
{
    return event.logical < 0 ||
           (!facts->api->contexts && numbering_to_ordinal(facts->numbering, event.logical) == 0);
}

/* Whether the runtime may have the thread on another device than its `logical`. */
static bool may_need_moving(const struct bind_facts *facts, const struct bind_thread *thread,
                            struct bind_event event)
{
    /* A thread has no device after a reset, and the default in a second copy of the runtime. */
    bool is_lost = event.logical < 0 || (event.is_first && is_untouched(facts, event));

    if (thread->pushes)
        return false;
    if (thread->state == BIND_OWN)
        return is_lost && is_translated(facts) && event.logical != CHOICE_NONE;
    return is_lost || thread->state != BIND_PLACED || facts->chooser->policy == DEVICE_FOLLOW;
}

/* The device to move the thread to, or CHOICE_NONE. */
static int target_of(const struct bind_facts *facts, struct bind_event event,
                     struct bind_thread *thread)
{
    /* Bind only to a device that the program has open, unless the user's setting names it. */
    bool must_not_open = event.target_is_closed && thread->logical != facts->chooser->preset;

    if (must_not_open && thread->state != BIND_PLACED) {
        thread->logical = CHOICE_NONE;
        thread->pending = FINDING_NONE;
    }
    if (thread->logical >= 0 && !must_not_open)
        return thread->logical;
    /* While visshim renumbers, the runtime's own device 0 is not the program's. */
    bool is_misplaced = is_translated(facts) && is_untouched(facts, event);
    return is_misplaced && !has_no_device(facts, event) ? 0 : CHOICE_NONE;
}

static void place_thread(const struct bind_facts *facts, struct bind_event event,
                         struct bind_decision *decision)
{
    struct bind_thread *thread = &decision->thread;
    bool is_own = thread->state == BIND_OWN;

    if (thread->state == BIND_FRESH || (facts->chooser->policy == DEVICE_FOLLOW && !is_own))
        choose_device(facts, event, decision);
    if (thread->logical >= facts->numbering->count) {
        decision->finding = FINDING_BAD_ORDINAL;
        thread->logical = CHOICE_NONE;
        if (facts->chooser->acts) {
            decision->action = BIND_FAIL;
            return;
        }
    }

    decision->target = target_of(facts, event, thread);
    if (decision->target == CHOICE_NONE && has_no_device(facts, event))
        return; /* A later call may still give it a device. */
    if (!is_own)
        thread->state = BIND_PLACED;
    if (decision->target == CHOICE_NONE || decision->target == event.logical)
        return;
    if (!facts->chooser->acts) {
        thread->pending = FINDING_UNBOUND_THREAD;
    } else if (event.kind == BIND_ASKS_DEVICE && !facts->api->selection_is_free && !is_own) {
        thread->state = BIND_PROMISED;
        decision->action = BIND_ANSWER;
    } else {
        decision->action = BIND_MOVE;
    }
}

static void report_pending(struct bind_decision *decision)
{
    if (decision->thread.pending == FINDING_NONE)
        return;
    decision->finding = decision->thread.pending;
    decision->thread.is_unbound = decision->finding == FINDING_UNBOUND_THREAD;
    decision->thread.pending = FINDING_NONE;
}

static void before_call(const struct bind_facts *facts, struct bind_event event,
                        struct bind_decision *decision)
{
    struct bind_thread *thread = &decision->thread;

    /* The thread has set a device itself, through a function that the registry does not know. */
    if (thread->state == BIND_FRESH && !thread->pushes && !is_untouched(facts, event)) {
        thread->state = BIND_OWN;
        thread->logical = event.logical;
    }
    if (may_need_moving(facts, thread, event))
        place_thread(facts, event, decision);
    if (decision->action == BIND_FAIL)
        return;

    bool is_kept = decision->action == BIND_KEEP;
    /* A get-device that fails, as on a new Ascend thread, tells the thread nothing. */
    bool learns_device = is_question(event) && !(is_kept && has_no_device(facts, event));
    thread->knows_device |= learns_device;
    thread->lacks_context =
        event.kind == BIND_CHECKS_CONTEXT && is_kept && event.logical == CHOICE_NONE;
    /* A thread that has asked, and learnt that it is on the default device, needs no finding. */
    if (learns_device && thread->logical == CHOICE_NONE)
        thread->pending = FINDING_NONE;
    if (!thread->pushes &&
        (event.kind == BIND_USES || (learns_device && thread->pending == FINDING_THREAD_MOVED)))
        report_pending(decision);

    bool awaits_device = is_kept && event.logical == CHOICE_NONE &&
                         (facts->api->threads_start_unbound ||
                          (thread->state == BIND_PLACED && thread->logical >= 0));
    decision->is_settled = decision->action != BIND_ANSWER && !awaits_device;
}

static void note_stray_rank(struct bind_decision *decision)
{
    if (decision->process.has_selected_rank && decision->process.has_opened_0)
        decision->finding = FINDING_STRAY_CONTEXT;
}

/* The thread is now on @p logical. @p is_selection is false for a guard, a push or a pop. */
static void note_move(const struct bind_facts *facts, int logical, bool is_selection,
                      struct bind_decision *decision)
{
    struct bind_process *process = &decision->process;
    bool is_main = facts->kind == THREAD_MAIN;
    struct device_set *selected =
        is_main ? &process->selected_by_main : &process->selected_by_workers;
    /* A thread that drops the context which it selected is back on the default, as if it chose 0.
     */
    bool drops_selection = facts->api->contexts && logical == CHOICE_NONE &&
                           !decision->thread.pushes && decision->thread.state == BIND_OWN &&
                           is_only(*selected, decision->thread.logical);

    if (is_main && facts->chooser->policy == DEVICE_FOLLOW)
        process->selected_by_main = set_of(logical);
    if (facts->kind == THREAD_INTERNAL || !(is_selection || drops_selection))
        return;
    if (facts->chooser->policy != DEVICE_FOLLOW)
        set_add(selected, logical < 0 ? 0 : logical);
    if (logical > 0 && logical == facts->chooser->rank) {
        process->has_selected_rank = true;
        note_stray_rank(decision);
    }
}

static void after_set(const struct bind_facts *facts, int logical, struct bind_decision *decision)
{
    struct bind_thread *thread = &decision->thread;
    bool is_cudarts_default = thread->lacks_context && logical == 0;

    thread->lacks_context = false;
    if (is_cudarts_default) {
        report_pending(decision);
        return;
    }
    /* A device that is set on a pushed context lasts only until the pop, so it is no selection. */
    note_move(facts, logical, !thread->knows_device && !thread->pushes, decision);
    if (thread->pushes)
        return;
    *thread =
        (struct bind_thread){logical, .state = BIND_OWN, .knows_device = thread->knows_device};
    if (logical >= 0 && facts->kind != THREAD_INTERNAL)
        set_add(&decision->process.set_by_any, logical);
}

static void after_opening(const struct bind_facts *facts, int logical,
                          struct bind_decision *decision)
{
    const struct chooser *chooser = facts->chooser;

    /* `unbound-thread` has already reported why this thread is on the wrong device. */
    if (decision->thread.is_unbound || facts->kind == THREAD_INTERNAL)
        return;
    if (chooser_is_named(chooser) && chooser->preset < facts->numbering->count &&
        logical != chooser->preset)
        decision->finding = FINDING_STRAY_CONTEXT;
    if (logical == 0) {
        decision->process.has_opened_0 = true;
        note_stray_rank(decision);
    }
}

struct bind_decision bind_decide(const struct bind_facts *facts, struct bind_process process,
                                 const struct bind_thread *thread, struct bind_event event)
{
    struct bind_decision decision = {.process = process, .thread = *thread, .target = CHOICE_NONE};

    switch (event.kind) {
    case BIND_ASKS_DEVICE:
    case BIND_ASKS_CONTEXT:
    case BIND_CHECKS_CONTEXT:
    case BIND_USES:
        before_call(facts, event, &decision);
        break;
    case BIND_SET:
        after_set(facts, event.logical, &decision);
        break;
    case BIND_PUSHED:
    case BIND_POPPED:
        decision.thread.pushes += event.kind == BIND_PUSHED ? 1 : -(decision.thread.pushes > 0);
        note_move(facts, event.logical, false, &decision);
        break;
    case BIND_SELECTED:
        note_move(facts, thread->state == BIND_PROMISED ? thread->logical : event.logical,
                  !thread->pushes, &decision);
        break;
    case BIND_OPENED:
        after_opening(facts, event.logical, &decision);
        break;
    case BIND_RELEASED:
        set_remove(&decision.process.selected_by_main, event.logical);
        set_remove(&decision.process.selected_by_workers, event.logical);
        set_remove(&decision.process.set_by_any, event.logical);
        break;
    }
    return decision;
}
