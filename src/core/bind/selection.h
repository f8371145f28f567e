/*
 * What one thread has selected. A device guard selects a device and then goes back, which is only a
 * visit: a thread that is back at home has selected nothing.
 */
#pragma once

/* Values that stand where a logical index could. With either, the runtime's default applies. */
enum {
    CHOICE_NONE = -1,
    CHOICE_SEVERAL = -2,
};

struct selection {
    int home;    /**< Where the thread was before it selected anything, or CHOICE_NONE. */
    int current; /**< Where it is now. */
    int first;   /**< The first device that it selected since it left home. */
    int vacant;  /**< The `current` at which it has selected nothing: home, until it has stayed. */
};

static inline struct selection selection_start(int home)
{
    return (struct selection){.home = home, .current = home, .first = home, .vacant = home};
}

/** Where the thread is now is no mere visit: it has selected or used that device in earnest. */
static inline struct selection selection_stay(struct selection selection)
{
    if (selection.current == selection.vacant)
        selection.first = selection.home;
    selection.vacant = CHOICE_NONE;
    return selection;
}

static inline struct selection selection_move(struct selection selection, int logical)
{
    if (selection.current == selection.vacant)
        selection.first = logical;
    selection.current = logical;
    return selection;
}

/** One device, CHOICE_NONE or CHOICE_SEVERAL. */
static inline int selection_device(struct selection selection)
{
    if (selection.current == selection.vacant)
        return CHOICE_NONE;
    if (selection.current == selection.first || selection.current == selection.home)
        return selection.current;
    return CHOICE_SEVERAL;
}

/** What two threads have selected between them, each given as by selection_device(). */
static inline int selection_join(int one, int other)
{
    if (one == CHOICE_NONE || other == CHOICE_NONE)
        return one == CHOICE_NONE ? other : one;
    return one == other ? one : CHOICE_SEVERAL;
}
