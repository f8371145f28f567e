/* Keeping track of what each thread has selected, for the threads that select nothing. */
#pragma once

#include "shim/runtime/runtime.h"
#include "shim/runtime/thread.h"

/** One thread, as one runtime sees it. */
struct thread_runtime {
    const struct runtime *runtime;
    uint32_t generation; /**< Of the runtime; all the rest is void if either differs. */
    int guard_question;  /**< See selections_note_question(). */
    unsigned push_depth;
    bool has_home; /**< `selection` knows where the thread began. */
    bool had_home_before_push;
    bool has_asked;
    bool is_first_caller;
    int mover_id; /**< The worker whose selection it was last offered. */
    uint64_t visited;
    struct selection *selection; /**< NULL until it selects. */
    struct selector *selector;   /**< Where that is, unless it is `unshared`. */
    struct selection unshared;
    struct selection before_push;
    struct binding binding_before_push;
};

struct thread_runtime *selections_of_thread(const struct runtime *runtime);

/** In a forked child. */
void selections_note_fork(void);

/** What all threads have done, for the thread @p own to choose by. */
struct selections selections_gather(const struct call *call, struct thread_runtime *own);

/** This thread, which has selected nothing, uses the device at @p home. */
void selections_note_use(const struct call *call, int home);

/** This thread has selected @p logical. If that is its first selection, it was at @p home. */
void selections_note(const struct call *call, int home, int logical);

/** It is about to have its first pushed context, or has popped its last. */
void selections_save(const struct call *call, int home);
void selections_restore(const struct call *call);

/** This thread, which is on @p current, has asked whether @p logical has a context. */
void selections_note_question(const struct call *call, int current, int logical, bool is_active);

/** Does what selections_note() would, for a device that is `repeatable`. */
static inline void selections_repeat(struct thread_library *own, int logical)
{
    struct selection *selection = own->selection;

    own->binding.logical = logical;
    if (selection->current == selection->vacant)
        __atomic_store_n(&selection->first, logical, __ATOMIC_RELAXED);
    __atomic_store_n(&selection->current, logical, __ATOMIC_RELAXED);
}
