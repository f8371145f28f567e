/* Faults in the order of devices, which no count can show. */
#pragma once

#include "cli/doctor/result.h"

/** Adds `order-ignored`, `mask-ignored` and `device-order` to the findings where they apply. */
void order_check(struct arena *arena, struct doctor_result *result);
