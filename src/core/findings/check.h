/* The checks that core/plan runs, and what they share. They never call back into core/plan. */
#pragma once

#include "core/plan/plan.h"

struct check {
    struct arena *arena;
    const struct mask_plan *plan;
    struct finding **findings;
};

/** A mistake that a check has found. */
struct mistake {
    enum finding_code code;
    const char *variable; /**< The one that holds the mistake, or NULL. */
    const char *fact;
    /** A sentence on what the shim does about it under `enforce`, or NULL if it does nothing. */
    const char *action;
    bool refuses; /**< The shim refuses every device, in each mode that acts. */
    struct fix fix;
};

/** Adds the finding. Its message is the fact, and then what the current mode does about it. */
void check_report(const struct check *check, struct mistake mistake);

/** The runtime did not read the plan's view, so no finding may say that visshim corrected it. */
void check_view_missed(const struct check *check);

/** The faults in the vendor's variables, and the repairs that were made to them at load. */
void check_variables(const struct check *check, struct deferred_findings *deferred);

/**
 * @p mask was typed in an order that the runtime ignores. @p subject is where, for the message.
 * @p advice is NULL for a mask in the environment.
 */
void finding_order_ignored(const struct check *check, const char *subject, const struct mask *mask,
                           const char *advice);

/** A mask that does not ascend, or has tiles, where the runtime cannot take that. */
void check_grammar(const struct check *check);

/** A SYCL selector that is invalid, or holds physical numbers. */
void check_selector(const struct check *check);

/** One that selects none of the @p count devices which the runtime shows. */
void check_selector_count(const struct check *check, int count);

/** Devices that someone asks for, in a variable or in an option of `visshim run`. */
struct mask_request {
    struct mask devices;
    const char *subject;  /**< For a message, as in `--visible "0,1"`. */
    const char *variable; /**< NULL for an option. */
    const char *option;   /**< NULL for a variable. */
    bool may_show_none;   /**< Some versions of the runtime would show none of them. */
};

struct mask_request check_request_of(struct arena *arena, const struct layers *layers);

/** The request against the plan's bounds. Returns the devices that it is to get if not refused. */
struct mask check_request(const struct check *check, const struct mask_request *asked,
                          struct deferred_findings *deferred);

/** The same for @p layers, which it changes to those devices. */
void check_bounds(const struct check *check, struct layers *layers,
                  struct deferred_findings *deferred);

/** An allocation record that cannot be read. */
void check_record(const struct check *check);

/** The runtime shows @p count devices, which may be more than a scheduler granted. */
void check_grant(const struct check *check, int count);

/** The fix that makes the request give the physical devices @p meant. */
struct fix check_fix_for_request(const struct check *check, const struct mask_request *asked,
                                 const struct mask *meant);

/** @p fix with a remark after it, whether it has edits or advice. */
struct fix check_add_caveat(struct arena *arena, struct fix fix, const char *caveat);

/** A mask in a variable that the runtime does not read, given that it shows @p count devices. */
void check_wrong_variable(const struct check *check, int count);

/** The runtime shows @p count devices. @p known is how many it has under no mask, or -1. */
void check_shortfall(const struct check *check, int count, int known);

/** For a vendor that rejects a bad value of its order variable. May add to the plan's view. */
void check_order_variable(const struct check *check, struct mask_plan *plan);

/** The masks in force, for a message. */
const char *check_describe_masks(const struct check *check);

/** What was meant by @p wanted, which leaves the bounds. Returns advice if that is not plain. */
const char *meant_within_bounds(const struct check *check, const struct mask *wanted,
                                struct mask *meant);

/**
 * The one fix for all the mistakes in the plan's masks: the edits that give the devices which were
 * meant, or advice if nobody can know which those are.
 */
struct fix meant_fix(const struct check *check);

/** The same, where all that is known is that the machine has @p least to @p most devices. */
struct fix meant_fix_for_counts(const struct check *check, int least, int most);

/** The same on a machine of @p count devices, for a list that was @p typed in another variable. */
struct fix meant_fix_for_list(const struct check *check, const char *typed, int count);

/** Whether the winner of @p layers shows a device that @p alias was set to hide. */
bool meant_alias_conflicts(const struct check *check, const struct layers *layers,
                           const struct variable *alias);

/** How many devices the runtime has under no mask, or -1 if that is not known. */
int advice_device_count(const struct plan_inputs *inputs);

/** Whether @p typed still holds a variable or a template, such as `${GPU_ID}`. */
bool typo_is_unexpanded(const char *typed);

/** What @p mask means if its text has one plain meaning, as `cuda:1` has; else @p mask itself. */
struct mask typo_correct(struct arena *arena, const struct mask *mask, const struct vendor *vendor);

/** Whether the machine has no sign of the vendor's driver, as in a container without devices. */
bool advice_lacks_nodes(const struct vendor *vendor, const struct machine *machine);

/** The advice for that. */
const char *advice_for_container(struct arena *arena, const struct vendor *vendor);

/**
 * Returns the physical layers that the plan's masks stand for. If they count within the allocation,
 * the plan's own layers are read again from @p environment, less the variables that nobody has
 * changed. Adds `mask-relative` under VISSHIM_MASKS=auto. Under `relative`, it refuses a number
 * that is too high.
 */
struct layers relative_resolve(struct arena *arena, struct mask_plan *plan,
                               char *const *environment);

/**
 * The same for a list that was given to `visshim run`. Makes the request's devices physical, and
 * sets the `base` of the plan's @p layers.
 */
void relative_resolve_list(const struct check *check, struct layers *layers,
                           struct mask_request *asked);
