/* `device-order`: a device has one number in the runtime, and another in the vendor's tool. */
#pragma once

#include "probe/probe.h"

/** For doctor, which has asked the runtime for all its devices. */
void device_order_check(struct arena *arena, const struct layers *layers,
                        const struct probe *unmasked, struct finding **findings);

/** For `--visible`. It starts the runtime only where the kernel's files cannot tell. */
void device_order_check_launch(struct arena *arena, const struct vendor *vendor,
                               char *const *environment, struct finding **findings);
