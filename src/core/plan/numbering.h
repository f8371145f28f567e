/* The runtime has counted its devices. Did it obey the mask, and who renumbers? */
#pragma once

#include "core/plan/mask_plan.h"

/** What the runtime said under the plan's view. */
struct answer {
    const struct interface *api;
    const char *function; /**< The call that gave the error: the count or the initialisation. */
    int error;            /**< The vendor's code; 0 for success. */
    int count;
    /** The runtime read the real environment, so a mask could not be hidden from it. */
    bool missed_view;
    /** The shim counted. It has watched the runtime since it was loaded, so `missed_view` is sure.
     */
    bool is_hooked;
    bool has_driver; /**< The process has a library with the vendor's first interface. */
};

/** Whether @p answer is a possible count, or "no device". */
bool answer_is_sound(const struct answer *answer);

enum numbering_state {
    NUMBERING_NATIVE,     /**< The runtime's ordinals are the logical ones. */
    NUMBERING_TRANSLATED, /**< visshim maps them. */
    NUMBERING_REFUSED,
    NUMBERING_BROKEN, /**< The runtime failed; its error stands. */
};

struct numbering {
    enum numbering_state state;
    int count;         /**< Logical devices. */
    int runtime_count; /**< Devices as the runtime counts them. */
    /** When translated: the runtime's ordinal of each logical device, and the reverse (or -1). */
    const int *ordinals;
    const int *logicals;
    /** The plan's findings, then those that the count revealed. */
    struct finding *findings;
};

/** @p answer may be NULL if the plan refuses. Returns 0 or -ENOMEM. */
int numbering_make(struct arena *arena, const struct mask_plan *plan, const struct answer *answer,
                   struct numbering *numbering);

/** The runtime's ordinal for @p logical. One past the end stays so, and a negative one as it is. */
static inline int numbering_to_ordinal(const struct numbering *numbering, int logical)
{
    if (numbering->state != NUMBERING_TRANSLATED || logical < 0)
        return logical;
    return logical < numbering->count ? numbering->ordinals[logical] : numbering->runtime_count;
}

/** The logical index of the runtime's @p ordinal, or -1 if that is no visible device. */
static inline int numbering_to_logical(const struct numbering *numbering, int ordinal)
{
    if (ordinal < 0 || ordinal >= numbering->runtime_count)
        return -1;
    return numbering->state == NUMBERING_TRANSLATED ? numbering->logicals[ordinal] : ordinal;
}

/** The same for an answer: a hidden device is @p if_hidden, and a negative ordinal stays. */
static inline int numbering_show(const struct numbering *numbering, int ordinal, int if_hidden)
{
    if (ordinal < 0)
        return ordinal;
    int logical = numbering_to_logical(numbering, ordinal);
    return logical < 0 ? if_hidden : logical;
}

/** The physical index of @p logical; -EINVAL out of range, -ENODATA if the mask gives a name. */
int numbering_to_physical(const struct mask_plan *plan, const struct numbering *numbering,
                          int logical);

/** Appends the finding that @p function failed with @p error, or gave a bad count if that is 0. */
void finding_runtime_error(struct arena *arena, struct finding **findings,
                           const struct mask_plan *plan, const char *function, int error);

/** Appends `devices-hidden` for a call of @p function, if the plan's mask names no device. */
void finding_devices_hidden(struct arena *arena, struct finding **findings,
                            const struct mask_plan *plan, const char *function);
