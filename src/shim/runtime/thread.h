/* What the shim remembers of each thread. Only that thread reads or writes it. */
#pragma once

#include "core/bind/binding.h"
#include "shim/runtime/library.h"

/** What a kind of call needs of its thread. Each has a cell: see hook.h. */
enum need {
    NEEDS_START,  /**< The runtime has started. */
    NEEDS_MASK,   /**< And a mask that was set too late has been reported. */
    NEEDS_CHOICE, /**< The runtime's answer about the thread's device is the right one. */
    /** The same about its context. It has its own cell, so that a guard's question is noticed. */
    NEEDS_CONTEXT,
    NEEDS_DEVICE, /**< The thread is on its device. */
    NEEDS_TRUTH,  /**< The runtime's last error is the whole story. */
    NEED_COUNT,
};

/** One thread, as one library sees it. */
struct thread_library {
    uint32_t cells[NEED_COUNT];
    uint32_t use_cell;   /**< In place of NEEDS_DEVICE, for calls that open a device: see uses.h. */
    uint32_t generation; /**< Of the library; all the rest is void if that differs. */
    struct binding binding;
    /** The devices that it may select with no more ado than a selection_move() of `selection`. */
    uint64_t repeatable;
    uint64_t withheld;
    uint64_t used;
    struct selection *selection;
    int error;              /**< A last error that the runtime does not know of. */
    bool only_shim_has_set; /**< The shim has called set-device, and the program has not. */
    bool lacks_context;     /**< It has just asked for its context, and has none. */
};

struct thread {
    uint32_t cell; /**< For calls that need nothing. */
    uint8_t kind;  /**< An enum thread_kind. */
    /* The program's call that the shim is in, if any: where its return address is, and what. */
    const void *const *return_slot;
    const void *return_address;
    struct thread_library libraries[LIBRARY_LIMIT];
};

extern _Thread_local struct thread thread;

static inline struct thread_library *thread_in(const struct library *library)
{
    struct thread_library *own = &thread.libraries[library - libraries];

    if (own->generation != library->generation)
        *own = (struct thread_library){.generation = library->generation};
    return own;
}

/** Makes @p error this thread's last error, and returns it. */
static inline int thread_fail(const struct library *library, int error)
{
    struct thread_library *own = thread_in(library);

    own->cells[NEEDS_TRUTH] = 0;
    return own->error = error;
}

/** Until thread_leave(), what this thread calls is not the program's doing. */
static inline void thread_enter(const void *const *return_slot)
{
    thread.return_address = *return_slot;
    thread.return_slot = return_slot;
}

static inline void thread_leave(void)
{
    thread.return_slot = NULL;
}

/**
 * Whether code with a frame at @p frame runs below a thread_enter(). An exception or a longjmp()
 * skips thread_leave(), so that call must still be on the stack.
 */
__attribute__((no_sanitize("address"))) static inline bool thread_is_inside(const void *frame)
{
    const uintptr_t deepest = 1 << 20;

    return (uintptr_t)thread.return_slot - (uintptr_t)frame - 1 < deepest &&
           *thread.return_slot == thread.return_address;
}

/** A pthread_create() for runtimes, which marks their threads and calls the one at @p real. */
uintptr_t thread_creator(uintptr_t real);
