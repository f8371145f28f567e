/* The device for a thread that has selected none. */
#pragma once

#include "core/bind/selection.h"
#include "core/plan/numbering.h"

enum thread_kind {
    THREAD_WORKER,
    THREAD_MAIN,         /**< The first thread of the process. */
    THREAD_FIRST_CALLER, /**< Not that, but the first to call the runtime, as Java's `main` is. */
    THREAD_RUNTIMES,     /**< A runtime started it for itself. */
};

/** What the threads of a process have done so far. Each device is as by selection_device(). */
struct selections {
    int by_main;
    int by_workers;
    int main_latest;      /**< The main thread's latest selection, or CHOICE_NONE. */
    bool default_is_kept; /**< A worker that knew where it was has used the default device. */
    bool may_be_visit;    /**< The worker behind `by_workers` may still be in a device guard. */
};

/** What the settings say before any thread has acted; made once for each runtime. */
struct chooser {
    enum device_policy policy;
    int preset;         /**< The index, the rank's device, the vendor's default, or CHOICE_NONE. */
    const char *source; /**< What gave the preset, for a message: `VISSHIM_DEVICE="1"`. */
};

/** Adds `shared-device` or `bad-setting` to @p findings where they apply. */
struct chooser chooser_make(struct arena *arena, const struct mask_plan *plan, int count,
                            struct finding **findings);

enum choice_reason {
    CHOSEN_BY_USER, /**< VISSHIM_DEVICE names it. */
    CHOSEN_BY_VENDOR_VARIABLE,
    CHOSEN_BY_THREAD, /**< By the main thread, or by this one. */
    CHOSEN_BY_WORKER,
};

struct choice {
    int logical; /**< It may be out of range if the user's is; or a CHOICE_ value. */
    enum choice_reason reason;
};

/** @p has_asked tells whether the thread has asked for its device, now or earlier. */
struct choice choose_device(const struct chooser *chooser, const struct selections *selections,
                            enum thread_kind kind, bool has_asked);
