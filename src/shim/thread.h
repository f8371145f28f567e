/* What the shim remembers of each thread. Only that thread reads or writes it. */
#pragma once

#include "shim/library.h"

/** What a kind of call needs of its thread. Each has a cell: see hook.h. */
enum need {
    NEEDS_START,  /**< The runtime has started. */
    NEEDS_CHOICE, /**< The runtime's answer about the thread's device is the right one. */
    NEEDS_DEVICE, /**< The thread is on its device. */
    NEEDS_TRUTH,  /**< The runtime's last error is the whole story. */
    NEED_COUNT,
};

enum thread_state {
    THREAD_FRESH,
    THREAD_DEFERRED, /**< Get-device gave it a device, to which it is not yet bound. */
    THREAD_BOUND,    /**< The shim has bound it, or left it on the default. */
    THREAD_SELECTED, /**< It has selected a device itself, last of all through this library. */
    THREAD_OWN,      /**< It manages its device itself, in some other way. */
};

/** One thread, as one library sees it. */
struct binding {
    uint32_t cells[NEED_COUNT];
    uint32_t generation;  /**< Of the library; all the rest is void if that differs. */
    int error;            /**< A last error that the runtime does not know of. */
    int logical;          /**< Or a CHOICE_ value. */
    uint8_t state;        /**< An enum standing. */
    bool on_wrong_device; /**< It is not where `logical` says, which its first use reports. */
};

struct thread {
    uint32_t cell; /**< For calls that need nothing. */
    bool is_main;
    bool is_runtimes; /**< A runtime started it for itself. */
    bool is_inside;   /**< In the shim or a call that it made: what follows is not the program's. */
    struct binding bindings[LIBRARY_LIMIT];
};

extern _Thread_local struct thread thread;

static inline struct binding *thread_binding(const struct library *library)
{
    struct binding *binding = &thread.bindings[library - libraries];

    if (binding->generation != library->generation)
        *binding = (struct binding){.generation = library->generation};
    return binding;
}

/** Makes @p error this thread's last error, and returns it. */
static inline int thread_fail(const struct library *library, int error)
{
    struct binding *binding = thread_binding(library);

    binding->cells[NEEDS_TRUTH] = 0;
    return binding->error = error;
}

/** A pthread_create() for runtimes, which marks their threads; 0 if there is no real one. */
uintptr_t thread_creator(void);
