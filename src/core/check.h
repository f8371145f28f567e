/* The checks behind settlement_make() and numbering_make(). Private to the core. */
#pragma once

#include "core/mask_plan.h"

struct diagnosis {
    struct arena *arena;
    const struct settlement *settlement;
    struct finding **findings;
};

/**
 * Adds a finding whose message is @p fact and then what the mode does about it. @p remedy, which
 * may be NULL, is what enforce does.
 */
void diagnose(const struct diagnosis *diagnosis, enum finding_code code, const char *fact,
              const char *remedy, const char *fix);

/** The same, for a fault that refuses every device in each mode that acts. */
void diagnose_refusal(const struct diagnosis *diagnosis, enum finding_code code, const char *fact,
                      const char *fix);

/** The faults in the vendor's variables, and the repairs that were made to them at load. */
void diagnose_variables(const struct diagnosis *diagnosis);

/** The mask against the allocation, or else the one at the start. May replace @p layers. */
void diagnose_bounds(const struct diagnosis *diagnosis, struct layers *layers);

/** A mask in a variable that the runtime does not read, given that it shows @p count devices. */
void diagnose_wrong_variable(const struct diagnosis *diagnosis, int count);
