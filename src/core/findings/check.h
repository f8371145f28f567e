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
    struct finding **deferred; /**< The plan's `deferred` list. Set only while a plan is made. */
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

/** A copy of @p check that adds its findings to the plan's `deferred` list. */
static inline struct check check_later(const struct check *check)
{
    return check_of(check->arena, check->plan, check->deferred);
}

/** Ends the message with the shim's @p action, or with "VISSHIM_MODE=warn changes nothing". */
void check_add_action(const struct check *check, struct finding *finding, const char *action);

/** Makes @p finding refuse every device, if VISSHIM_MODE is `enforce` or `strict`. */
void check_refuse(const struct check *check, struct finding *finding);

/**
 * Reports an unknown VISSHIM_VENDOR, mistakes in the vendor's variables, and the repairs that were
 * made at start-up. It also corrects a misspelt device order in the @p plan's view.
 */
void check_variables(const struct check *check, struct mask_plan *plan);

/**
 * Reports `order-ignored`: the runtime sorts @p mask. @p subject names the variable or option, for
 * the message. @p advice is the fix for an option, and NULL for a variable.
 */
void finding_order_ignored(const struct check *check, const char *subject, const struct mask *mask,
                           const char *advice);

/** Reports a SYCL selector (ONEAPI_DEVICE_SELECTOR) that is invalid, or has physical numbers. */
void check_selector(const struct check *check);

/** Reports a SYCL selector that selects none of the @p count devices which the runtime shows. */
void check_selector_count(const struct check *check, int count);

/** Devices that someone asks for, in a variable or in an option of `visshim run`. */
struct mask_request {
    struct mask devices;
    const char *subject;  /**< For a message, as in `--visible "0,1"`. */
    const char *variable; /**< NULL for an option. */
    const char *option;   /**< NULL for a variable. */
    bool may_show_none;   /**< Some releases would show no device: see `empty_alias`. */
};

struct mask_request check_request_of(struct arena *arena, const struct layers *layers);

/** Reports a request that leaves the plan's bounds. Returns its devices, if it is not refused. */
struct mask check_request(const struct check *check, const struct mask_request *asked);

/** check_request() for @p layers, which it changes to the result. Also reports a bad allocation. */
void check_bounds(const struct check *check, struct layers *layers);

/** Reports `grant-exceeded` if the runtime's @p count devices are more than a scheduler granted. */
void check_grant(const struct check *check, int count);

/** The fix that makes the request give the physical devices @p meant. */
struct fix check_fix_for_request(const struct check *check, const struct mask_request *asked,
                                 const struct mask *meant);

/** @p fix with the remark @p caveat added, to its edits or to its advice. */
struct fix check_add_caveat(struct arena *arena, struct fix fix, const char *caveat);

/** Reports a mask in a variable that the runtime, which shows @p count devices, does not read. */
void check_wrong_variable(const struct check *check, int count);

/** Reports why the runtime shows only @p count devices. With no mask it has @p known, or -1. */
void check_shortfall(const struct check *check, int count, int known);

/** The masks in force, for a message. */
const char *check_describe_masks(const struct check *check);

/** Sets @p meant to the devices in bounds that @p wanted likely meant. Returns advice if unsure. */
const char *meant_within_bounds(const struct check *check, const struct mask *wanted,
                                struct mask *meant);

/**
 * The one fix for all the mistakes in the plan's masks: the edits that give the devices which were
 * meant, or advice if nobody can know which those are.
 */
struct fix meant_fix(const struct check *check);

/** As meant_fix(), when it is only known that the machine has @p least to @p most devices. */
struct fix meant_fix_for_counts(const struct check *check, int least, int most);

/** As meant_fix(), for a list @p typed in the wrong variable, on a machine of @p count devices. */
struct fix meant_fix_for_list(const struct check *check, const char *typed, int count);

/** Whether the winner of @p layers shows a device that @p alias was set to hide. */
bool meant_alias_conflicts(const struct check *check, const struct layers *layers,
                           const struct variable *alias);

/** How many devices the runtime has under no mask, or -1 if that is not known. */
int advice_device_count(const struct plan_inputs *inputs);

/** Whether @p typed still holds a variable or a template, such as `${GPU_ID}`. */
bool typo_is_unexpanded(const char *typed);

/** The mask that a typo clearly means, such as `1` for `cuda:1`; otherwise @p mask itself. */
struct mask typo_correct(struct arena *arena, const struct mask *mask, const struct vendor *vendor);

/** Whether the machine has no sign of the vendor's driver, as in a container without devices. */
bool advice_lacks_nodes(const struct vendor *vendor, const struct machine *machine);

/** The advice when advice_lacks_nodes(): how to give a container the vendor's devices. */
const char *advice_for_container(struct arena *arena, const struct vendor *vendor);

/**
 * Returns the plan's layers in physical numbers. If its masks are positions in the allocation, it
 * also reads the plan's own layers again from @p environment, without the variables that nobody has
 * changed. VISSHIM_MASKS=auto reports `mask-relative`, and `relative` refuses too high a number.
 */
struct layers relative_resolve(const struct check *check, struct mask_plan *plan,
                               char *const *environment);

/**
 * As relative_resolve(), for a list that was given to `visshim run`. Makes the devices of @p asked
 * physical, and sets the `base` of the plan's @p layers.
 */
void relative_resolve_list(const struct check *check, struct layers *layers,
                           struct mask_request *asked);
