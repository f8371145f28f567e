/*
 * Which device each UUID names, for a mask of UUIDs inside an allocation of numbers, or the
 * reverse.
 *
 * Only the runtime knows its own numbering, and it reads its mask only once. So when the program
 * first calls it, a short-lived copy of the process starts it under no mask and lists the devices.
 */
#pragma once

#include "shim/runtime/plan.h"

/** Asks @p library, whose plan is @p planned, and sets its runtime's `machine`. It asks once. */
void uuids_learn(struct library *library, const struct runtime_plan *planned);
