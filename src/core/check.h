/* The checks behind mask_plan_make() and numbering_make(). Private to the core. */
#pragma once

#include "core/mask_plan.h"

struct check {
    struct arena *arena;
    const struct mask_plan *plan;
    struct finding **findings;
};

/**
 * Adds a finding whose message is @p fact and then what the mode does about it. @p remedy, which
 * may be NULL, is what enforce does.
 */
void finding_add_fault(const struct check *check, enum finding_code code, const char *fact,
                       const char *remedy, const char *fix);

/** The same, for a fault that refuses every device in each mode that acts. */
void finding_add_refusal(const struct check *check, enum finding_code code, const char *fact,
                         const char *fix);

/** The faults in the vendor's variables, and the repairs that were made to them at load. */
void check_variables(const struct check *check);

/** The mask against the allocation, or else the one at the start. May replace @p layers. */
void check_bounds(const struct check *check, struct layers *layers);

/** A mask in a variable that the runtime does not read, given that it shows @p count devices. */
void check_wrong_variable(const struct check *check, int count);
