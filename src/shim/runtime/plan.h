/*
 * The plan (core/plan/plan.h) that gives each library its mask. A program may change its mask until
 * the runtime starts, and some runtimes start inside a call that only asks for the version. So the
 * plan is made again whenever the environment changes, until the runtime has counted its devices.
 */
#pragma once

#include "shim/runtime/runtime.h"

/** Reference counted. Nothing else in it changes once it is made. */
struct runtime_plan {
    struct arena arena; /**< The memory of this structure and all that it points to. */
    int references;
    struct runtime *runtime;
    struct mask_plan plan;
    const char *reason; /**< How the vendor was recognised, such as "its path". */
    /* environ_digest() and libraries_generation when it was made. */
    uintptr_t digest;
    uint32_t libraries;
};

/** How to tell whether the environment has changed. */
enum look {
    LOOK_CLOSELY, /**< Compare the text of every variable. */
    /** Compare only pointers. A large program registers tens of thousands of kernels. */
    LOOK_QUICKLY,
};

/**
 * Before a call that may initialise the runtime: brings up to date the plan and view of the
 * library, and of those below it. Returns a reference to its plan, or NULL without memory.
 */
struct runtime_plan *plan_prepare(struct library *library, enum look look);

/** The library's plan, up to date, for a caller that holds the environment's lock. Or NULL. */
const struct runtime_plan *plan_current(struct library *library, enum look look);

/** The runtime has read a mask from the library's plan. The caller holds the lock. */
void plan_note_read(struct library *library);

/**
 * The library has counted under @p planned. Exchanges that reference for one to the plan that the
 * runtime really read. With @p is_final, the runtime's other libraries get that plan too.
 */
struct runtime_plan *plan_conclude(struct library *library, struct runtime_plan *planned,
                                   bool is_final);

/** Drops a reference. @p planned may be NULL. */
void plan_release(struct runtime_plan *planned);

/** The library was unloaded. If it was the last one of its runtime, the runtime is reset. */
void plan_forget(struct library *library);

/** Lists the UUIDs of the devices (uuids.c), and sets the runtime's `machine`. It tries once. */
void uuids_learn(struct library *library, const struct runtime_plan *planned);
