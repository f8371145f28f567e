/*
 * The mask that each library is to read. Some versions initialise inside calls that should not, so
 * a plan is kept up to date until the runtime has found its devices. Then it is fixed.
 */
#pragma once

#include "shim/runtime/runtime.h"

/** Never changed, but for `references`. */
struct runtime_plan {
    struct arena arena; /**< It holds this. */
    int references;
    struct runtime *runtime;
    struct mask_plan plan;
    const char *reason; /**< What gave the vendor away. */
    /* What it was made from. */
    uintptr_t digest;
    uint32_t libraries;
};

/** How to tell whether the environment has changed. */
enum look {
    LOOK_CLOSELY,
    LOOK_QUICKLY, /**< For passive calls: a large program registers tens of thousands of kernels. */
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

/** The library was unloaded. If it was its runtime's last, that starts afresh. */
void plan_forget(struct library *library);

/** Asks @p library, whose plan is @p planned, and sets its runtime's `machine`. It asks once. */
void uuids_learn(struct library *library, const struct runtime_plan *planned);
