/* What the shim remembers of each thread. Only that thread reads or writes it. */
#pragma once

#include "core/bind/rule.h"
#include "shim/runtime/library.h"

/**
 * A stub passes a call straight on while the thread's cell for that kind of call equals this
 * number. Advancing it sends every thread through call_enter() once more, so a fork or a reset
 * needs no list of threads. It is never 0.
 */
extern _Atomic uint32_t hook_epoch;

void hook_epoch_advance(void);

/** What a kind of call needs before it can go straight to the runtime. Each has a cell. */
enum need {
    NEEDS_MASK,       /**< The runtime has started, and the shim has checked for a late mask. */
    NEEDS_START,      /**< The runtime has started. */
    NEEDS_ANSWER,     /**< The runtime would answer a get-device with the right device. */
    NEEDS_CONTEXT,    /**< The runtime would answer a static cudart's context check rightly. */
    NEEDS_DEVICE,     /**< The thread is on its device. */
    NEEDS_OPENING,    /**< As NEEDS_DEVICE, and the shim has recorded that the device is open. */
    NEEDS_LAST_ERROR, /**< The shim holds no last error of its own for this thread. */
    NEED_COUNT,
};

/** One thread, as one library sees it. Each set of devices has a bit for logical 0 to 63. */
struct thread_library {
    /** Devices that set-device may switch to on the fast path: see thread_switch(). */
    uint64_t quick;
    uint32_t cells[NEED_COUNT];
    uint32_t generation;    /**< If the library's differs, this entry is stale. */
    uint64_t visited;       /**< The devices that it has set before. */
    uint64_t opened;        /**< The devices on which it has taken memory. */
    int error;              /**< The error of a call that the shim failed, for get-last-error. */
    bool has_called;        /**< It has asked for, used or set its device. */
    bool only_shim_has_set; /**< The shim has called set-device, and the program has not. */
};

/** One thread, as all the libraries of one runtime see it. */
struct thread_runtime {
    struct bind_thread binding;
    uint32_t generation; /**< If the runtime's differs, this entry is stale. */
    bool is_first_caller;
};

struct thread {
    uint32_t cell; /**< The cell for calls that need nothing: see route_past(). */
    uint8_t kind;  /**< An enum thread_kind, but never THREAD_FIRST_CALLER. */
    /* While the shim handles a call: where its return address is on the stack, and that address. */
    const void *const *return_slot;
    const void *return_address;
    struct thread_library libraries[LIBRARY_LIMIT];
    struct thread_runtime runtimes[VENDOR_LIMIT + 1];
};

extern _Thread_local struct thread thread;

static inline struct thread_library *thread_in(const struct library *library)
{
    struct thread_library *own = &thread.libraries[library - libraries];

    if (own->generation != library->generation)
        *own = (struct thread_library){.generation = library->generation};
    return own;
}

static inline uint64_t device_bit(int logical)
{
    return (unsigned)logical < 64 ? UINT64_C(1) << logical : 0;
}

/**
 * The thread is now on @p logical. If it has not opened that device, its next use enters the shim.
 * So a set-device may skip the shim only between visited devices that are both opened or both not.
 */
static inline void thread_switch(struct thread_library *own, int logical)
{
    bool is_opened = own->opened & device_bit(logical);

    own->quick = own->visited & (is_opened ? own->opened : ~own->opened);
    own->cells[NEEDS_OPENING] = is_opened ? own->cells[NEEDS_MASK] : 0;
}

/** Makes @p error this thread's last error, and returns it. */
static inline int thread_fail(const struct library *library, int error)
{
    struct thread_library *own = thread_in(library);

    own->cells[NEEDS_LAST_ERROR] = 0;
    return own->error = error;
}

/** Until thread_leave(), this thread's calls come from the shim or a runtime, not the program. */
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
 * Whether the stack frame @p frame is inside a call that did thread_enter(). An exception or a
 * longjmp() skips thread_leave(), so this checks that the call's return address is still there.
 */
__attribute__((no_sanitize("address"))) static inline bool thread_is_inside(const void *frame)
{
    const uintptr_t deepest = 1 << 20;

    return (uintptr_t)thread.return_slot - (uintptr_t)frame - 1 < deepest &&
           *thread.return_slot == thread.return_address;
}

/** The pthread_create() that runtimes get. It marks threads THREAD_INTERNAL, and calls @p real. */
uintptr_t thread_creator(uintptr_t real);

/** pthread_getcpuclockid(), or 0. Before glibc 2.34 it is in libpthread, which may load later. */
extern _Atomic uintptr_t thread_clock_function;

/** The kernel's id of this thread, with no system call. 0 in a process that has no libpthread. */
int thread_id(void);
