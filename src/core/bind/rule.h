/*
 * Which device a thread gets. Events go in and decisions come out: nothing here takes a lock, makes
 * a system call or reads a clock.
 *
 * A device guard must ask for its thread's device, to go back to it later. So a set-device is a
 * *selection* only if its thread has never been told its device, or if it comes from a function
 * such as torch.cuda.set_device(). A thread that sets no device follows the selections of the
 * others, and no other set-device moves it.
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
    THREAD_FIRST_CALLER, /**< Another, but the first to call the runtime, as Java's `main` is. */
    THREAD_INTERNAL,     /**< A runtime started it for itself. */
};

/** No device, one, or several. Zero is the empty set. */
struct device_set {
    uint16_t size : 2;     /**< 0, 1, or 2 for any more. */
    uint16_t logical : 14; /**< The device, if there is one. */
};

/** What all threads have done on one runtime. It starts as zero, and fits in one atomic word. */
struct bind_process {
    struct device_set selected_by_main; /**< Under `follow`, its latest set-device alone. */
    struct device_set selected_by_workers;
    struct device_set set_by_any; /**< With the devices that guards have set. */
    bool has_selected_rank;       /**< A thread has selected the device of the rank's number. */
    bool has_opened_0;
};

enum bind_state {
    BIND_FRESH,
    BIND_PROMISED, /**< visshim has told it a device, and will set that at its first use. */
    BIND_PLACED,   /**< visshim has bound it, or left it on the default. */
    BIND_OWN,      /**< It has set a device itself. */
};

/** One thread on one runtime. It starts as zero. */
struct bind_thread {
    int logical;     /**< Its device, or CHOICE_NONE for the default. Not valid while fresh. */
    uint16_t pushes; /**< Contexts that it has pushed and not yet popped. */
    uint8_t state;   /**< An enum bind_state. */
    uint8_t pending; /**< The enum finding_code that its next use of the device is to get. */
    bool knows_device;
    bool lacks_context; /**< cudart has found that it has none, and will now take device 0's. */
    bool is_unbound;    /**< It has drawn `unbound-thread`. */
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
    BIND_CHECKS_CONTEXT, /**< A static cudart does so before each use, and tells nobody. */
    BIND_USES,
    /* After a call that succeeded. `logical` is the thread's device now. */
    BIND_SET, /**< A device or a context. */
    BIND_PUSHED,
    BIND_POPPED,
    BIND_SELECTED, /**< A function that is known to select has returned. */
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
    BIND_MOVE,   /**< Set the thread's device. If that fails, drop the decision. */
    BIND_ANSWER, /**< Give the device as the call's answer, since a move would open it. */
    BIND_FAIL,   /**< Fail the call with "invalid device". */
};

struct bind_decision {
    enum bind_action action;
    int target;                /**< For BIND_MOVE and BIND_ANSWER. */
    enum finding_code finding; /**< FINDING_BAD_ORDINAL is about the chooser's preset. */
    /** More calls of this kind would change nothing, until the thread or the runtime has moved. */
    bool is_settled;
    struct bind_process process; /**< Both as they are after the event. */
    struct bind_thread thread;
};

/** An event that comes before a call never changes the process. */
struct bind_decision bind_decide(const struct bind_facts *facts, struct bind_process process,
                                 const struct bind_thread *thread, struct bind_event event);
