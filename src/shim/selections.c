/*
 * The others see all that the main thread does. Workers come and go, so each only adds to a count
 * for each device. To keep a device guard cheap, a worker that has gone back once does not
 * publish its later visits to the same devices.
 */
#include "shim/selections.h"

#include <unistd.h>

#include "shim/device.h"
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
    if (own->runtime != runtime || own->generation != runtime->generation)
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
static int main_device(const struct call *call, struct selection selection)
{
    if (device_is_released(call, selection.first))
        selection.first = selection.current;
    if (device_is_released(call, selection.current))
        selection.current = selection.first;
    return device_is_released(call, selection.current) ? CHOICE_NONE : selection_device(selection);
}

/* A guard asks for the thread's device before it selects, and goes back before the thread ends. */
static bool may_be_in_guard(const struct runtime_device *device)
{
    return device->selector_had_asked &&
           kernel_call(SYS_tgkill, getpid(), device->selector, 0, 0) == 0;
}

struct selections selections_gather(const struct call *call, bool wants_visit)
{
    struct runtime *runtime = call->state->runtime;
    struct selections all = {CHOICE_NONE, CHOICE_NONE, CHOICE_NONE, runtime->default_is_kept,
                             false};

    if (runtime->has_main) {
        struct selection main = load(&runtime->main);

        all.by_main = main_device(call, main);
        all.main_latest = main.current;
    }
    for (int logical = 0; logical < runtime->device_limit; logical++)
        if (runtime->devices[logical].workers > 0 && !device_is_released(call, logical))
            all.by_workers = selection_join(all.by_workers, logical);
    if (wants_visit && all.by_main == CHOICE_NONE && all.by_workers >= 0)
        all.may_be_visit = may_be_in_guard(&runtime->devices[all.by_workers]);
    return all;
}

static void count_worker(struct runtime *runtime, const struct thread_runtime *own, int logical,
                         int change)
{
    struct runtime_device *device = runtime_device(runtime, logical);
    int limit = runtime->device_limit;

    if (!device)
        return;
    if (change > 0) {
        device->selector = (int)kernel_call(SYS_gettid, 0, 0, 0, 0);
        device->selector_had_asked = own->has_asked;
    }
    device->workers += change;
    while (limit <= logical &&
           !atomic_compare_exchange_weak(&runtime->device_limit, &limit, logical + 1)) {
    }
}

static void publish(struct runtime *runtime, struct thread_runtime *own, uint64_t devices)
{
    for (uint64_t changed = devices ^ own->now.published; changed; changed &= changed - 1) {
        int logical = __builtin_ctzll(changed);

        count_worker(runtime, own, logical, devices & bit_of(logical) ? 1 : -1);
    }
    own->now.published = devices;
}

static struct selection *selection_of(struct runtime *runtime, struct thread_runtime *own, int home)
{
    bool is_main = thread.kind == THREAD_MAIN;
    struct selection *selection = is_main ? &runtime->main : &own->now.selection;

    if (!own->has_selection)
        store(selection, selection_start(home));
    own->has_selection = true;
    return selection;
}

/* Returns the devices that the thread may go on to select without telling. */
static uint64_t update(const struct call *call, struct thread_runtime *own, struct selection next)
{
    struct runtime *runtime = call->state->runtime;
    struct selection *selection = selection_of(runtime, own, next.home);
    bool has_moved = selection->current != next.current;
    uint64_t current = bit_of(next.current);

    store(selection, next);
    if (thread.kind == THREAD_MAIN) {
        runtime->has_main = true;
        if (call->state->chooser.policy != DEVICE_FOLLOW)
            return own->visited;
        if (has_moved)
            hook_epoch_advance();
        return current;
    }
    if (thread.kind == THREAD_RUNTIMES)
        return own->visited;
    if (next.current == next.home) {
        publish(runtime, own, next.vacant == next.home ? 0 : current);
        return has_moved ? own->visited : current;
    }
    if (has_moved && own->has_asked && next.current == next.first && own->now.published & current) {
        publish(runtime, own, current);
        return own->visited & ~bit_of(next.home);
    }
    if (!current && has_moved)
        count_worker(runtime, own, next.current, 1);
    publish(runtime, own, own->now.published | current);
    return own->now.published == current ? current : own->now.published & ~bit_of(next.home);
}

void selections_note_use(const struct call *call, int home)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_runtime *own = selections_of_thread(runtime);

    if (thread.kind == THREAD_MAIN)
        update(call, own, selection_stay(*selection_of(runtime, own, home)));
    else if (!home && thread.kind == THREAD_WORKER && (own->has_asked || own->is_first_caller))
        runtime->default_is_kept = true;
}

void selections_note(const struct call *call, int home, int logical)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_runtime *own = selections_of_thread(runtime);
    struct thread_library *library = thread_in(call->library);
    struct selection *selection = selection_of(runtime, own, home);
    /* After a guard has gone back by its question alone, the thread is not really at home. */
    bool stays = logical == selection->current && own->guard_question == CHOICE_NONE;

    /* A guard asks first. Whoever comes back to device 0 without that has chosen it. */
    if (!logical && !selection->home && !stays && !own->has_asked && thread.kind != THREAD_RUNTIMES)
        runtime->default_is_kept = true;
    own->visited |= bit_of(logical);
    own->guard_question = CHOICE_NONE;
    library->selection = selection;
    library->repeatable =
        update(call, own, stays ? selection_stay(*selection) : selection_move(*selection, logical));
}

void selections_save(const struct call *call, int home)
{
    struct thread_runtime *own = selections_of_thread(call->state->runtime);

    own->before_push.selection = *selection_of(call->state->runtime, own, home);
    own->before_push.published = own->now.published;
}

void selections_restore(const struct call *call)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_runtime *own = selections_of_thread(runtime);

    update(call, own, own->before_push.selection);
    publish(runtime, own, own->before_push.published);
    thread_in(call->library)->repeatable = 0;
}

/*
 * PyTorch's guard does not go back to a device that has no context. It asks, and remembers the rest
 * itself, so that question counts as going back. But its autograd engine asks about every device in
 * turn, which is no guard: if the questions go on up to the thread's own device, it never left.
 */
void selections_note_question(const struct call *call, int current, int logical, bool is_active)
{
    struct runtime *runtime = call->state->runtime;
    struct thread_runtime *own = selections_of_thread(runtime);
    int previous = own->guard_question;

    if (!own->has_selection)
        return;

    struct selection selection = *selection_of(runtime, own, CHOICE_NONE);
    bool is_away = selection.current != selection.home;
    if (is_away && !is_active && logical == selection.vacant) {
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
