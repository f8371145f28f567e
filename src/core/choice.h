/* The device for a thread that has selected none. */
#pragma once

#include "core/numbering.h"

/* Values that stand where a logical index could. */
enum {
    CHOICE_NONE = -1,    /**< No device: the runtime's default applies. */
    CHOICE_SEVERAL = -2, /**< More than one is in play: the runtime's default applies. */
};

/** What the threads of a process have done so far. */
struct selections {
    int selected;    /**< The one device in play, CHOICE_NONE or CHOICE_SEVERAL. */
    int main_latest; /**< The main thread's latest selection, or CHOICE_NONE. */
};

/** `selected`, once @p logical has come into play too. */
static inline int selections_add(int selected, int logical)
{
    return selected == CHOICE_NONE || selected == logical ? logical : CHOICE_SEVERAL;
}

/** What the settings say before any thread has acted; made once for each runtime. */
struct chooser {
    enum device_policy policy;
    int preset;         /**< The index, the rank's device, the vendor's default, or CHOICE_NONE. */
    const char *source; /**< What gave the preset, for a message: `VISSHIM_DEVICE="1"`. */
};

/** Adds `shared-device` or `bad-setting` to @p findings where they apply. */
struct chooser chooser_make(struct arena *arena, const struct mask_plan *plan, int count,
                            struct finding **findings);

/** A logical index, which may be out of range if the user's is; or a CHOICE_ value. */
int choose_device(const struct chooser *chooser, struct selections selections, bool is_main_thread);
