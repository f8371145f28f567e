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
 * written_update(), and other modes make none. A repaired environment needs no more edits.
 *
 * Children inherit the edits, and a script may change any variable next. So a correction that
 * depends on two variables, as that of a double mask does, belongs in the plan and never here.
 *
 * @p masks is the environment_masks() of @p environment. Returns NULL without memory.
 */
struct edit *repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                          const struct machine *machine);

/**
 * Replaces repair_masks() in a shell. A script must find its variables as the user gave them, or
 * `set -u` may end it. So this repairs nothing, and puts back an `all` that a parent removed.
 */
struct edit *repair_shell(struct arena *arena, char *const *masks);

/** @p environment with the edits of repair_masks() made; NULL without memory. */
char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine);

/** What tells which vendor a library belongs to. */
struct evidence {
    uint32_t own;    /**< Vendors with a marker in the library's real path, soname or DT_NEEDED. */
    uint32_t nearby; /**< Vendors with a marker in the paths of the process's other libraries. */
    char *const *environment;
    const struct machine *machine;
};

/**
 * The vendor of a library of @p api. VISSHIM_VENDOR overrules the evidence where several vendors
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
    /** The set of other vendors in the process. Their variables get no `wrong-variable`. */
    uint32_t neighbours;
    /** The number of devices under no mask, or NULL. Only the fixes depend on it. */
    const int *unmasked_count;
};

struct mask_plan {
    struct plan_inputs inputs;
    struct settings settings;
    struct layers layers;
    struct bounds bounds;
    /** If VISSHIM_MASKS=auto read the mask as positions in the allocation: the physical devices. */
    struct mask relative_devices;
    /** It must compare a UUID with a number. Make it again with the machine's `device_uuids`. */
    bool needs_uuids;
    /** The edits from the real environment to the one that the runtime reads. None under warn. */
    struct edit *view;
    /** VISSHIM_RENUMBER=always: the view has no upper mask, and the shim translates ordinals. */
    bool hides_mask;
    /** narrow_to_rank() has reduced the layers to the one device of this rank. */
    bool is_narrowed;
    /** The runtime will fail to start, and a finding says why. */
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
 * The plan that the shim would make, for `visshim run` and `doctor`. @p typed holds the
 * environments before any repair. Its `started_with` is NULL if nothing has changed since the
 * start.
 */
int mask_plan_predict(struct arena *arena, const struct plan_inputs *typed, struct mask_plan *plan);

/** Whether the runtime gets a mask as typed, under `warn`, that it will misread, such as "0-3". */
bool mask_plan_is_misread(const struct mask_plan *plan);

/** A variable whose mask in @p environment differs from the one in the plan's inputs, or NULL. */
const char *mask_plan_changed_variable(struct arena *arena, const struct mask_plan *plan,
                                       char *const *environment);

/** The result of asking the runtime for its device count, under the plan's view. */
struct count_result {
    const struct interface *api;
    const char *function; /**< The call that gave the error: the count or the initialisation. */
    int error;            /**< The vendor's code; 0 for success. */
    int count;
    /** The runtime read the real environment, and not the plan's view. */
    bool missed_view;
    /** The shim asked, not the probe. It saw the runtime load, so `missed_view` is reliable. */
    bool is_hooked;
    bool has_driver; /**< The process has a library with the vendor's first interface. */
};

/** Whether @p answer is a possible count, or "no device". */
bool count_is_valid(const struct count_result *answer);

enum numbering_state {
    NUMBERING_NATIVE,     /**< The runtime's ordinals are the logical ones. */
    NUMBERING_TRANSLATED, /**< The shim translates between the two. */
    NUMBERING_REFUSED,
    NUMBERING_BROKEN, /**< The runtime failed, and the program gets its error. */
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
int numbering_make(struct arena *arena, const struct mask_plan *plan,
                   const struct count_result *answer, struct numbering *numbering);

/** Whether there is no device, and a finding has said why. Calls that then fail need no other. */
bool numbering_explains_no_device(const struct mask_plan *plan, const struct numbering *numbering);

/** The runtime's ordinal for @p logical. An index that is too high or negative stays so. */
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

/** numbering_to_logical() for a result: a hidden device is @p if_hidden; a negative one is kept. */
static inline int numbering_to_result(const struct numbering *numbering, int ordinal, int if_hidden)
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

/**
 * Reports `mask-bypassed` for a file that uses the lower layer, without running it. There is no
 * finding if the lower mask alone already hides all that the aliases hide.
 */
void bypass_check_file(struct arena *arena, struct finding **findings, const struct layers *layers);

/** The right value for GPU_DEVICE_ORDINAL, the sibling's mask, if it is doubled; else NULL. */
const char *bypass_sibling_mask(struct arena *arena, const struct mask_plan *plan);

/** Reports `double-mask` for the sibling's mask. Call it only if the program uses the sibling. */
void bypass_check_sibling(struct arena *arena, struct finding **findings,
                          const struct mask_plan *plan);
