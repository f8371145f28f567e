/*
 * Each thread that selects has a selector in the runtime, where the others can see it. Nothing
 * tells the shim that a thread has ended, so a new thread looks for selectors whose threads are
 * gone.
 */
#include "shim/runtime/selections.h"

#include <errno.h>
#include <unistd.h>

#include "shim/runtime/device.h"
#include "util/kernel.h"

enum {
    /* A thread that uses more vendors than this may forget what it selected on one. */
    THREAD_RUNTIME_LIMIT = 4,
    DEVICE_BITS = 64,
};

static _Thread_local struct thread_runtime thread_runtimes[THREAD_RUNTIME_LIMIT];

struct thread_runtime *selections_of_thread(const struct runtime *runtime)
{
    struct thread_runtime *own = thread_runtimes;

    while (own->runtime && own->runtime != runtime &&
           own < thread_runtimes + THREAD_RUNTIME_LIMIT - 1)
        own++;
    if (!own->runtime || own->runtime != runtime || own->generation != runtime->generation)
        *own = (struct thread_runtime){
            .runtime = runtime,
            .generation = runtime->generation,
            .guard_question = CHOICE_NONE,
        };
    return own;
}

static uint64_t bit_of(int logical)
{
    return (unsigned)logical < DEVICE_BITS ? UINT64_C(1) << logical : 0;
}

static struct selection load(const struct selection *selection)
{
    return (struct selection){
        .home = __atomic_load_n(&selection->home, __ATOMIC_RELAXED),
        .current = __atomic_load_n(&selection->current, __ATOMIC_RELAXED),
        .first = __atomic_load_n(&selection->first, __ATOMIC_RELAXED),
        .vacant = __atomic_load_n(&selection->vacant, __ATOMIC_RELAXED),
    };
}

static void store(struct selection *selection, struct selection value)
{
    __atomic_store_n(&selection->home, value.home, __ATOMIC_RELAXED);
    __atomic_store_n(&selection->first, value.first, __ATOMIC_RELAXED);
    __atomic_store_n(&selection->vacant, value.vacant, __ATOMIC_RELAXED);
    __atomic_store_n(&selection->current, value.current, __ATOMIC_RELAXED);
}

/* A device that was released is selected no more. */
static int device_of(const struct call *call, struct selection selection)
{
    if (call->api->selection_is_counted) {
        if (device_is_released(call, selection.first))
            selection.first = selection.current;
        if (device_is_released(call, selection.current))
            selection.current = selection.first;
        if (device_is_released(call, selection.current))
            return CHOICE_NONE;
    }
    return selection_device(selection);
}

static int this_thread_id(void)
{
    return (int)kernel_call(SYS_gettid, 0, 0, 0, 0);
}

static bool has_ended(int thread_id)
{
    return kernel_call(SYS_tgkill, getpid(), thread_id, 0, 0) == -ESRCH;
}

void selections_note_fork(void)
{
    for (struct thread_runtime *own = thread_runtimes; own < thread_runtimes + THREAD_RUNTIME_LIMIT;
         own++)
        if (own->selector && own->generation == own->runtime->generation)
            own->selector->thread_id = this_thread_id();
}

static int by_past_workers(const struct call *call, int stored)
{
    return device_is_released(call, stored + CHOICE_NONE) ? CHOICE_NONE : stored + CHOICE_NONE;
}

struct selections selections_gather(const struct call *call, struct thread_runtime *own)
{
    struct runtime *runtime = call->state->runtime;
    struct selections all = {CHOICE_NONE, CHOICE_NONE, CHOICE_NONE, runtime->default_is_kept, true};

    if (runtime->main.thread_id) {
        struct selection main = load(&runtime->main.selection);

        all.by_main = device_of(call, main);
        all.main_latest = main.current;
    }
    for (int i = 0; i < runtime->workers_used; i++) {
        const struct selector *worker = &runtime->tables->workers[i];
        int thread_id = worker->thread_id;
        int logical = thread_id > 0 ? device_of(call, load(&worker->selection)) : CHOICE_NONE;

        if (logical == CHOICE_NONE)
            continue;
        all.by_workers = selection_join(all.by_workers, logical);
        own->mover_id = thread_id;
        /* A guard asks for its thread's device before it selects, and goes back before the end. */
        all.may_be_visit =
            all.may_be_visit && own->has_asked && worker->had_asked && !has_ended(thread_id);
    }

    int past =
        runtime->by_past_workers ? by_past_workers(call, runtime->by_past_workers) : CHOICE_NONE;
    if (past != CHOICE_NONE) {
        all.by_workers = selection_join(all.by_workers, past);
        all.may_be_visit = false;
        own->mover_id = runtime->past_worker_id;
    }
    return all;
}

static void add_past_worker(const struct call *call, int thread_id, int logical)
{
    struct runtime *runtime = call->state->runtime;
    int stored = runtime->by_past_workers;

    if (logical == CHOICE_NONE)
        return;
    runtime->past_worker_id = thread_id;
    while (!atomic_compare_exchange_weak(&runtime->by_past_workers, &stored,
                                         selection_join(by_past_workers(call, stored), logical) -
                                             CHOICE_NONE)) {
    }
}

/* NULL if too many threads are alive. */
static struct selector *take_selector(const struct call *call)
{
    struct runtime *runtime = call->state->runtime;
    struct runtime_tables *tables = runtime_tables(runtime);

    for (int i = 0; tables && i < SELECTOR_LIMIT; i++) {
        struct selector *worker = &tables->workers[i];
        int owner = worker->thread_id;
        int used = i;

        if (owner < 0 || (owner && !has_ended(owner)))
            continue;
        if (owner)
            add_past_worker(call, owner, device_of(call, load(&worker->selection)));
        atomic_compare_exchange_strong(&runtime->workers_used, &used, i + 1);
        if (atomic_compare_exchange_strong(&worker->thread_id, &owner, -1))
            return worker;
    }
    return NULL;
}

static struct selection selection_of(const struct call *call, struct thread_runtime *own, int home)
{
    if (own->has_home)
        return *own->selection;
    own->has_home = true;
    if (!own->selection && thread.kind != THREAD_RUNTIMES)
        own->selector =
            thread.kind == THREAD_MAIN ? &call->state->runtime->main : take_selector(call);
    own->selection = own->selector ? &own->selector->selection : &own->unshared;
    store(own->selection, selection_start(home));
    if (own->selector) {
        own->selector->had_asked = own->has_asked;
        own->selector->thread_id = this_thread_id();
    }
    return *own->selection;
}

static bool is_followed(const struct call *call)
{
    return thread.kind == THREAD_MAIN && call->state->chooser.policy == DEVICE_FOLLOW;
}

static void update(const struct call *call, struct thread_runtime *own, struct selection next)
{
    bool has_moved = own->selection->current != next.current;

    store(own->selection, next);
    if (has_moved && is_followed(call))
        hook_epoch_advance();
    if (!own->selector && thread.kind == THREAD_WORKER)
        add_past_worker(call, this_thread_id(), selection_device(next));
}

void selections_note_use(const struct call *call, int home)
{
    struct thread_runtime *own = selections_of_thread(call->state->runtime);

    /* It may be on a visit that it began through another library. */
    if (own->selection && own->selection->current != own->selection->vacant)
        return;
    if (thread.kind == THREAD_MAIN)
        update(call, own, selection_stay(selection_of(call, own, home)));
    else if (!home && thread.kind == THREAD_WORKER && (own->has_asked || own->is_first_caller))
        call->state->runtime->default_is_kept = true;
}

void selections_note(const struct call *call, int home, int logical)
{
    struct thread_runtime *own = selections_of_thread(call->state->runtime);
    struct thread_library *library = thread_in(call->library);
    struct selection selection = selection_of(call, own, home);
    /* After a guard has gone back by its question alone, the thread is not really at home. */
    bool stays = logical == selection.vacant && logical == selection.current &&
                 own->guard_question == CHOICE_NONE;
    /* A guard asks for its thread's device before it selects. */
    bool is_earnest = !own->has_asked && !own->push_depth;

    selection = selection_move(selection, logical);
    own->visited |= bit_of(logical);
    own->guard_question = CHOICE_NONE;
    update(call, own, stays || is_earnest ? selection_stay(selection) : selection);
    library->selection = own->selection;
    library->repeatable = is_followed(call) ? bit_of(logical) : own->visited;
}

void selections_save(const struct call *call, int home)
{
    struct thread_runtime *own = selections_of_thread(call->state->runtime);

    own->had_home_before_push = own->has_home;
    own->before_push = selection_of(call, own, home);
}

void selections_restore(const struct call *call)
{
    struct thread_runtime *own = selections_of_thread(call->state->runtime);

    if (!own->selection)
        return;
    update(call, own, own->before_push);
    own->has_home = own->had_home_before_push;
}

/*
 * PyTorch's guard does not go back to a device that has no context. It asks, and remembers the rest
 * itself, so that question counts as going back. But its autograd engine asks about every device in
 * turn, which is no guard: if the questions go on up to the thread's own device, it never left.
 */
void selections_note_question(const struct call *call, int current, int logical, bool is_active)
{
    struct thread_runtime *own = selections_of_thread(call->state->runtime);
    int previous = own->guard_question;

    if (!own->selection)
        return;

    struct selection selection = *own->selection;
    bool is_away = selection.current != selection.home;
    if (is_away && !is_active && logical == selection.home) {
        own->guard_question = logical;
        update(call, own, selection_move(selection, logical));
    } else if (!is_away && previous >= 0 && logical == previous + 1) {
        own->guard_question = logical == current ? CHOICE_NONE : logical;
        if (logical == current)
            update(call, own, selection_move(selection, current));
    } else if (previous >= 0) {
        own->guard_question = CHOICE_SEVERAL;
    }
}
