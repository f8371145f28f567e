/* `device-order`: a device has one number in the runtime, and another in the vendor's tool. */
#pragma once

#include "probe/probe.h"

/** Adds `device-order` if it applies. @p unmasked is the runtime's answer with no mask set. */
void device_order_check(struct arena *arena, const struct layers *layers,
                        const struct probe *unmasked, struct finding **findings);

/** That check for `--visible`. It starts the runtime only if /sys does not give the order. */
void device_order_check_launch(struct arena *arena, const struct vendor *vendor,
                               char *const *environment, struct finding **findings);
