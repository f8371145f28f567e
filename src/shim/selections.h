/* Keeping track of what each thread has selected, for the threads that select nothing. */
#pragma once

#include "shim/runtime.h"
#include "shim/thread.h"

/** What a thread has selected, and what the others know of that. */
struct selected {
    struct selection selection; /**< The main thread keeps its own in the runtime. */
    uint64_t published;         /**< The devices whose `workers` count this thread. */
};

/** One thread, as one runtime sees it. */
struct thread_runtime {
    const struct runtime *runtime;
    uint32_t generation; /**< Of the runtime; all the rest is void if either differs. */
    int guard_question;  /**< See selections_note_question(). */
    unsigned push_depth;
    bool has_selection;
    bool has_asked;
    bool is_first_caller;
    uint64_t visited;
    struct selected now;
    struct selected before_push;
    struct binding binding_before_push;
};

struct thread_runtime *selections_of_thread(const struct runtime *runtime);

/** What all threads have done. @p wants_visit asks for `may_be_visit`, which costs a system call.
 */
struct selections selections_gather(const struct call *call, bool wants_visit);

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
