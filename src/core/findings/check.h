/*
 * The checks that core/plan runs, and what they share. They never call back into core/plan.
 * A check finds a mistake, meant.c works out the fix, and check_report() adds the finding.
 */
#pragma once

#include "core/plan/plan.h"
#include "util/keywords.h"

/** What a check looks at, and where it puts its findings. */
struct check {
    struct arena *arena;
    const struct mask_plan *plan;
    struct finding **findings;
    struct finding **deferred; /**< Only while a plan is being made. */
    /* The parts of the plan that most checks need. */
    const struct vendor *vendor;
    const struct layers *layers;
    const struct machine *machine;
    char *const *environment;
};

struct check check_of(struct arena *arena, const struct mask_plan *plan, struct finding **findings);

/**
 * Adds a finding, which refuses every device if VISSHIM_MODE=strict says so. @p variable holds the
 * mistake, or is NULL. @p format gives the fact and its effect. Returns NULL without memory.
 */
struct finding *check_report(const struct check *check, enum finding_code code,
                             const char *variable, struct fix fix, const char *format, ...)
    PRINTF_LIKE(5);

/** The same check, but it adds its findings to the deferred ones. */
static inline struct check check_later(const struct check *check)
{
    return check_of(check->arena, check->plan, check->deferred);
}

/** Ends the message with what the shim does under `enforce`, or with what this mode does. */
void check_add_action(const struct check *check, struct finding *finding, const char *action);

/** Makes @p finding refuse every device, in each mode that acts. */
void check_refuse(const struct check *check, struct finding *finding);

/**
 * The faults in the settings' vendor and in its variables, and the repairs that were made at load.
 * A misspelt device order is corrected in the @p plan's view.
 */
void check_variables(const struct check *check, struct mask_plan *plan);

/**
 * @p mask was typed in an order that the runtime ignores. @p subject is where, for the message.
 * @p advice is NULL for a mask in the environment.
 */
void finding_order_ignored(const struct check *check, const char *subject, const struct mask *mask,
                           const char *advice);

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
struct mask check_request(const struct check *check, const struct mask_request *asked);

/** The same for @p layers, which it changes to those devices. Also reports a broken record. */
void check_bounds(const struct check *check, struct layers *layers);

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
struct layers relative_resolve(const struct check *check, struct mask_plan *plan,
                               char *const *environment);

/**
 * The same for a list that was given to `visshim run`. Makes the request's devices physical, and
 * sets the `base` of the plan's @p layers.
 */
void relative_resolve_list(const struct check *check, struct layers *layers,
                           struct mask_request *asked);
