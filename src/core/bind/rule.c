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

/* On Ascend. A CUDA thread with no context is as good as on device 0, which cudart will take. */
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
static void infer(const struct bind_facts *facts, struct bind_event event, struct bind_decision *d)
{
    struct device_set by_main = d->process.selected_by_main;
    struct device_set by_workers = d->process.selected_by_workers;
    bool is_worker = facts->kind == THREAD_WORKER;

    if (is_worker && by_main.size == 1) {
        d->thread.logical = by_main.logical;
    } else if (is_worker && !by_main.size && by_workers.size == 1 && !is_question(event)) {
        d->thread.logical = by_workers.logical;
        if (differs_from_default(facts, event, by_workers))
            d->thread.pending = FINDING_THREAD_MOVED;
    } else if (differs_from_default(facts, event, is_worker ? d->process.set_by_any : by_main)) {
        d->thread.pending = FINDING_UNBOUND_THREAD;
    }
}

/* Gives the thread the device that it is to have, or CHOICE_NONE for the runtime's default. */
static void choose(const struct bind_facts *facts, struct bind_event event, struct bind_decision *d)
{
    const struct chooser *chooser = facts->chooser;
    struct bind_thread *thread = &d->thread;

    thread->logical = CHOICE_NONE;
    thread->pending = FINDING_NONE;
    if (facts->kind == THREAD_INTERNAL)
        return;
    if (facts->kind != THREAD_MAIN && chooser->policy == DEVICE_AUTO)
        infer(facts, event, d);
    if (facts->kind != THREAD_MAIN && chooser->policy == DEVICE_FOLLOW &&
        d->process.selected_by_main.size)
        thread->logical = d->process.selected_by_main.logical;

    /* ASCEND_DEVICE_ID only saves a use that would fail: torch_npu selects if get-device fails. */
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
    /* It has none after a reset, and is on the default in a second copy of the runtime. */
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
    /* Binding may join a device that the program has open. Only the user can have one opened. */
    bool is_barred = event.target_is_closed && thread->logical != facts->chooser->preset;

    if (is_barred && thread->state != BIND_PLACED) {
        thread->logical = CHOICE_NONE;
        thread->pending = FINDING_NONE;
    }
    if (thread->logical >= 0 && !is_barred)
        return thread->logical;
    /* While visshim renumbers, the runtime's own device 0 is not the program's. */
    bool is_misplaced = is_translated(facts) && is_untouched(facts, event);
    return is_misplaced && !has_no_device(facts, event) ? 0 : CHOICE_NONE;
}

static void place(const struct bind_facts *facts, struct bind_event event, struct bind_decision *d)
{
    struct bind_thread *thread = &d->thread;
    bool is_own = thread->state == BIND_OWN;

    if (thread->state == BIND_FRESH || (facts->chooser->policy == DEVICE_FOLLOW && !is_own))
        choose(facts, event, d);
    if (thread->logical >= facts->numbering->count) {
        d->finding = FINDING_BAD_ORDINAL;
        thread->logical = CHOICE_NONE;
        if (facts->chooser->acts) {
            d->action = BIND_FAIL;
            return;
        }
    }

    d->target = target_of(facts, event, thread);
    if (d->target == CHOICE_NONE && has_no_device(facts, event))
        return; /* It may yet be given one. */
    if (!is_own)
        thread->state = BIND_PLACED;
    if (d->target == CHOICE_NONE || d->target == event.logical)
        return;
    if (!facts->chooser->acts) {
        thread->pending = FINDING_UNBOUND_THREAD;
    } else if (event.kind == BIND_ASKS_DEVICE && !facts->api->selection_is_free && !is_own) {
        thread->state = BIND_PROMISED;
        d->action = BIND_ANSWER;
    } else {
        d->action = BIND_MOVE;
    }
}

static void report_pending(struct bind_decision *d)
{
    if (d->thread.pending == FINDING_NONE)
        return;
    d->finding = d->thread.pending;
    d->thread.is_unbound = d->finding == FINDING_UNBOUND_THREAD;
    d->thread.pending = FINDING_NONE;
}

static void before_call(const struct bind_facts *facts, struct bind_event event,
                        struct bind_decision *d)
{
    struct bind_thread *thread = &d->thread;

    /* It has moved itself, through a function that the registry does not know. */
    if (thread->state == BIND_FRESH && !thread->pushes && !is_untouched(facts, event)) {
        thread->state = BIND_OWN;
        thread->logical = event.logical;
    }
    if (may_need_moving(facts, thread, event))
        place(facts, event, d);
    if (d->action == BIND_FAIL)
        return;

    bool is_left = d->action == BIND_KEEP;
    /* A question that fails, as on a new Ascend thread, tells nothing. */
    bool is_told = is_question(event) && !(is_left && has_no_device(facts, event));
    thread->knows_device |= is_told;
    thread->lacks_context =
        event.kind == BIND_CHECKS_CONTEXT && is_left && event.logical == CHOICE_NONE;
    /* A thread that is told that it is on the default knows where it is. */
    if (is_told && thread->logical == CHOICE_NONE)
        thread->pending = FINDING_NONE;
    if (!thread->pushes &&
        (event.kind == BIND_USES || (is_told && thread->pending == FINDING_THREAD_MOVED)))
        report_pending(d);

    bool awaits_device = is_left && event.logical == CHOICE_NONE &&
                         (facts->api->threads_start_unbound ||
                          (thread->state == BIND_PLACED && thread->logical >= 0));
    d->is_settled = d->action != BIND_ANSWER && !awaits_device;
}

static void note_stray_rank(struct bind_decision *d)
{
    if (d->process.has_selected_rank && d->process.has_opened_0)
        d->finding = FINDING_STRAY_CONTEXT;
}

/* The thread has come to be on @p logical, by a selection or as a guard does. */
static void note_move(const struct bind_facts *facts, int logical, bool is_selection,
                      struct bind_decision *d)
{
    struct bind_process *process = &d->process;
    bool is_main = facts->kind == THREAD_MAIN;

    if (is_main && facts->chooser->policy == DEVICE_FOLLOW)
        process->selected_by_main = set_of(logical);
    if (facts->kind == THREAD_INTERNAL || !is_selection)
        return;
    /* A thread that drops its context is back on the default, so its earlier device is in doubt. */
    if (facts->chooser->policy != DEVICE_FOLLOW)
        set_add(is_main ? &process->selected_by_main : &process->selected_by_workers,
                logical < 0 ? 0 : logical);
    if (logical > 0 && logical == facts->chooser->rank) {
        process->has_selected_rank = true;
        note_stray_rank(d);
    }
}

static void after_set(const struct bind_facts *facts, int logical, struct bind_decision *d)
{
    struct bind_thread *thread = &d->thread;
    bool is_cudarts_default = thread->lacks_context && logical == 0;

    thread->lacks_context = false;
    if (is_cudarts_default) {
        report_pending(d);
        return;
    }
    /* What is set on top of a pushed context ends with the pop, as a guard's device does. */
    note_move(facts, logical, !thread->knows_device && !thread->pushes, d);
    if (thread->pushes)
        return;
    *thread =
        (struct bind_thread){logical, .state = BIND_OWN, .knows_device = thread->knows_device};
    if (logical >= 0 && facts->kind != THREAD_INTERNAL)
        set_add(&d->process.set_by_any, logical);
}

static void after_opening(const struct bind_facts *facts, int logical, struct bind_decision *d)
{
    const struct chooser *chooser = facts->chooser;

    /* `unbound-thread` gives the cause of that use. */
    if (d->thread.is_unbound || facts->kind == THREAD_INTERNAL)
        return;
    if (chooser_is_named(chooser) && chooser->preset < facts->numbering->count &&
        logical != chooser->preset)
        d->finding = FINDING_STRAY_CONTEXT;
    if (logical == 0) {
        d->process.has_opened_0 = true;
        note_stray_rank(d);
    }
}

struct bind_decision bind_decide(const struct bind_facts *facts, struct bind_process process,
                                 const struct bind_thread *thread, struct bind_event event)
{
    struct bind_decision d = {.process = process, .thread = *thread, .target = CHOICE_NONE};

    switch (event.kind) {
    case BIND_ASKS_DEVICE:
    case BIND_ASKS_CONTEXT:
    case BIND_CHECKS_CONTEXT:
    case BIND_USES:
        before_call(facts, event, &d);
        break;
    case BIND_SET:
        after_set(facts, event.logical, &d);
        break;
    case BIND_PUSHED:
    case BIND_POPPED:
        d.thread.pushes += event.kind == BIND_PUSHED ? 1 : -(d.thread.pushes > 0);
        note_move(facts, event.logical, false, &d);
        break;
    case BIND_SELECTED:
        note_move(facts, thread->state == BIND_PROMISED ? thread->logical : event.logical,
                  !thread->pushes, &d);
        break;
    case BIND_OPENED:
        after_opening(facts, event.logical, &d);
        break;
    case BIND_RELEASED:
        set_remove(&d.process.selected_by_main, event.logical);
        set_remove(&d.process.selected_by_workers, event.logical);
        set_remove(&d.process.set_by_any, event.logical);
        break;
    }
    return d;
}
