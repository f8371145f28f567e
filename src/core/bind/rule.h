/*
 * Which device a thread gets. Events go in and decisions come out: nothing here takes a lock, makes
 * a system call or reads a clock.
 *
 * A device guard, such as `with torch.cuda.device(1)`, must ask for its thread's device, to go back
 * to it later. So a set-device is a *selection* only if its thread has never learnt its device, or
 * if it comes from a function such as torch.cuda.set_device(). A thread that sets no device follows
 * the selections of the others, and no other set-device moves it.
 */
#pragma once

#include "core/bind/choice.h"

/** In place of a logical index: the runtime has the thread on a device that the mask hides. */
enum {
    BIND_HIDDEN = -2,
};

enum thread_kind {
    THREAD_WORKER,
    THREAD_MAIN,         /**< The first thread of the process. */
    THREAD_FIRST_CALLER, /**< Not main, but the first to call the runtime, as Java's `main` is. */
    THREAD_INTERNAL,     /**< A runtime started it for itself. */
};

/** No device, one, or several. Zero is the empty set. */
struct device_set {
    uint16_t size : 2;     /**< 0, 1, or 2 for two or more. */
    uint16_t logical : 14; /**< The device, if `size` is 1. */
};

/** What all threads have done on one runtime. It starts as zero, and fits in one atomic word. */
struct bind_process {
    struct device_set selected_by_main; /**< Under `follow`, only its latest set-device. */
    struct device_set selected_by_workers;
    struct device_set set_by_any; /**< Selections, and also the devices that guards have set. */
    bool has_selected_rank;       /**< A thread has selected device N, where N is the local rank. */
    bool has_opened_0;
};

enum bind_state {
    BIND_FRESH,
    BIND_PROMISED, /**< The shim answered get-device, and will set that device at first use. */
    BIND_PLACED,   /**< The shim has bound the thread, or left it on the default device. */
    BIND_OWN,      /**< The thread has set a device itself. */
};

/** One thread on one runtime. It starts as zero. */
struct bind_thread {
    int logical;     /**< Its device, or CHOICE_NONE for the default. Invalid if BIND_FRESH. */
    uint16_t pushes; /**< Contexts that it has pushed and not yet popped. */
    uint8_t state;   /**< An enum bind_state. */
    uint8_t pending; /**< An enum finding_code, to report when the thread next uses its device. */
    bool knows_device;
    bool lacks_context; /**< cudart found no context on this thread, and will take device 0's. */
    bool is_unbound;    /**< `unbound-thread` was reported for it. */
};

/** What does not change from one event to the next. */
struct bind_facts {
    const struct interface *api;
    const struct chooser *chooser;
    const struct numbering *numbering;
    enum thread_kind kind;
};

enum bind_event_kind {
    /* Before a call. `logical` is the device on which the runtime has the thread. */
    BIND_ASKS_DEVICE,
    BIND_ASKS_CONTEXT,
    BIND_CHECKS_CONTEXT, /**< A static cudart's check before each use. The program never sees it. */
    BIND_USES,
    /* After a call that succeeded. `logical` is the thread's device now. */
    BIND_SET, /**< The thread has set a device or a context. */
    BIND_PUSHED,
    BIND_POPPED,
    BIND_SELECTED, /**< A function such as torch.cuda.set_device() has returned. */
    /* `logical` is the device that the call concerns. */
    BIND_OPENED,   /**< The process takes memory on it. */
    BIND_RELEASED, /**< The program has dropped its last counted reference, as on Ascend. */
};

struct bind_event {
    enum bind_event_kind kind;
    int logical; /**< Or CHOICE_NONE, or BIND_HIDDEN. */
    /** The thread's first call into this library. Two copies of HIP each keep their own device. */
    bool is_first;
    /** Set this and ask again if the program has closed the device that the decision named. */
    bool target_is_closed;
};

enum bind_action {
    BIND_KEEP,
    BIND_MOVE,   /**< Set the thread's device. If that fails, discard the decision. */
    BIND_ANSWER, /**< Answer get-device with the target, but do not move: that would open it. */
    BIND_FAIL,   /**< Fail the call with "invalid device". */
};

struct bind_decision {
    enum bind_action action;
    int target;                /**< For BIND_MOVE and BIND_ANSWER. */
    enum finding_code finding; /**< FINDING_BAD_ORDINAL is about the chooser's preset. */
    /** More such calls need no decision, until the thread's device or the runtime changes. */
    bool is_settled;
    struct bind_process process; /**< The new state of the process and of the thread. */
    struct bind_thread thread;
};

/** Decides what to do at @p event. An event that comes before a call never changes `process`. */
struct bind_decision bind_decide(const struct bind_facts *facts, struct bind_process process,
                                 const struct bind_thread *thread, struct bind_event event);
