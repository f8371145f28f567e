/*
 * The way of a mask through a process, in three steps:
 *
 * 1. repair.c corrects the real environment before main, while no vendor is known.
 * 2. mask_plan.c decides what one vendor's runtime is to see, just before that initialises.
 * 3. numbering.c checks that the runtime has obeyed, once it has counted its devices.
 */
#pragma once

#include "core/plan/settings.h"
#include "core/record/allocation.h"
#include "core/record/written.h"

/**
 * The edits that VISSHIM_MODE=enforce makes to @p environment. `strict` makes only those of
 * written_update(), and other modes none. Repairing the result again gives none.
 *
 * Children inherit these, and a script may change any variable next. So a correction that is right
 * only beside another variable, such as that of a double mask, belongs in the plan and never here.
 *
 * @p masks is the environment_masks() of @p environment. Returns NULL without memory.
 */
struct edit *repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                          const struct machine *machine);

/**
 * The edits for a shell, in place of those. A script must find its variables as the user gave them,
 * or `set -u` may end it. So nothing is repaired, and an `all` that a parent removed is put back.
 */
struct edit *repair_shell(struct arena *arena, char *const *masks);

/** @p environment with the edits of repair_masks() made; NULL without memory. */
char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine);

/** What tells which vendor a library belongs to. */
struct evidence {
    uint32_t own;    /**< Vendors marked in the library's own real path, soname or needs. */
    uint32_t nearby; /**< Vendors marked in the other libraries of the process. */
    char *const *environment;
    const struct machine *machine;
};

/**
 * Whose library of @p api this is. VISSHIM_VENDOR overrules the evidence where several vendors
 * offer the interface, so the result may be &unknown_vendor. If @p reason is not NULL, it receives
 * a phrase such as "its path".
 */
const struct vendor *vendor_identify(const struct interface *api, const struct evidence *evidence,
                                     const char **reason);

struct plan_inputs {
    const struct vendor *vendor;
    /** The process's environment as it is now. It must outlive the plan. */
    char *const *environment;
    /** The masks that the process started with, once repaired; NULL if none or not known. */
    char *const *started_with;
    const struct machine *machine;
    /** Other vendors in the process, whose variables are therefore no mistake. */
    uint32_t neighbours;
    /** The number of devices under no mask, or NULL. Only the fixes depend on it. */
    const int *unmasked_count;
};

struct mask_plan {
    struct plan_inputs inputs;
    struct settings settings;
    struct layers layers;
    struct bounds bounds;
    /** The devices of a mask that VISSHIM_MASKS=auto has counted within the allocation. */
    struct mask counted;
    /** It compares a UUID with a number, and so should be made with the machine's UUIDs. */
    bool needs_uuids;
    /** The edits from the real environment to the one that the runtime reads. None under warn. */
    struct edit *view;
    /** The view has no upper mask, because visshim is to translate every ordinal. */
    bool hides_mask;
    /** The layers hold only the device of this rank. */
    bool is_narrowed;
    /** A finding says why the runtime will not start. */
    bool stops_runtime;
    /** If findings_refuse(), the view shows no device and the runtime need not be asked. */
    struct finding *findings;
    /**
     * Each of these is reported only if the runtime shows more than its `above_count` devices. On a
     * machine with two devices, the mask 0,1,2,3 does not leave the allocation 0,1.
     */
    struct finding *deferred;
};

/** Returns 0 or -ENOMEM. */
int mask_plan_make(struct arena *arena, const struct plan_inputs *inputs, struct mask_plan *plan);

/**
 * The plan that the shim would make for a process that it has not entered: @p typed holds the
 * environments before any repair. `started_with` is NULL if nothing has changed since the start.
 */
int mask_plan_predict(struct arena *arena, const struct plan_inputs *typed, struct mask_plan *plan);

/** The variable whose meaning in @p environment is no longer the planned one, or NULL. */
const char *mask_plan_changed_variable(struct arena *arena, const struct mask_plan *plan,
                                       char *const *environment);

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

/** Whether there is no device, and a finding has said why. Calls that then fail need no other. */
bool numbering_explains_no_device(const struct mask_plan *plan, const struct numbering *numbering);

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

/* bypass.c: programs that use a vendor's lower layer, such as HSA, and not its runtime. */

/** Whether the library at @p path computes through the lower layer. */
bool bypass_is_offloader(const struct lower_layer *layer, const char *path);

/** `mask-bypassed`, if the @p count devices that the lower layer shows to @p file are too many. */
void bypass_check_count(struct arena *arena, struct finding **findings,
                        const struct mask_plan *plan, const char *file, int count);

/** The same for a file that has not run, unless the lower mask says all that the others do. */
void bypass_check_file(struct arena *arena, struct finding **findings, const struct layers *layers);

/** What the sibling runtime is to read in place of a mask that repeats the lower one; or NULL. */
const char *bypass_sibling_mask(struct arena *arena, const struct mask_plan *plan);

/** `double-mask` for that, which concerns only a program that calls the sibling. */
void bypass_check_sibling(struct arena *arena, struct finding **findings,
                          const struct mask_plan *plan);
