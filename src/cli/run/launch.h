/* What `visshim run` and `visshim env` share: their flags, and every step up to the last. */
#pragma once

#include "cli/command.h"
#include "core/plan/launch.h"

enum {
    LAUNCH_VISIBLE,
    LAUNCH_DEVICE,
    LAUNCH_VENDOR,
    LAUNCH_MODE,
    LAUNCH_EXPECT,
    LAUNCH_WAIT,
    LAUNCH_RELATIVE,
    LAUNCH_REFUSAL,
    LAUNCH_RAY,
    LAUNCH_FLAG_COUNT,
};

#define LAUNCH_MODES "enforce, strict, warn or off"
#define LAUNCH_DEVICES "auto, a logical index, rank, follow or off"

/* clang-format off */
#define LAUNCH_FLAGS                                                                               \
    [LAUNCH_VISIBLE] = {"visible", "LIST", "Show only these physical devices: 4,6 or 0-3."},       \
    [LAUNCH_DEVICE] = {"device", "DEVICE", "For threads that select none: " LAUNCH_DEVICES "."},   \
    [LAUNCH_VENDOR] = {"vendor", "VENDOR", "Whose variables to write, if detection cannot tell."}, \
    [LAUNCH_MODE] = {"mode", "MODE", "How to treat a faulty mask: " LAUNCH_MODES "."},             \
    [LAUNCH_EXPECT] = {"expect", "N", "Fail unless exactly N devices are visible."},               \
    [LAUNCH_WAIT] = {"wait", "SECONDS", "Wait this long for the N devices, or for any."},          \
    [LAUNCH_RELATIVE] = {"relative", NULL, "A later mask counts within the allocation."},          \
    [LAUNCH_REFUSAL] = {"refusal", "ACTION", "On a refusal, fail the calls (default) or exit."},   \
    [LAUNCH_RAY] = {"ray", NULL, "Stop Ray from rewriting the mask of its workers."}
/* clang-format on */

/** Makes the launch that the flags ask for. Returns 0, or an exit status once it has said why. */
int launch_prepare(const struct invocation *invocation, struct launch *launch);

/** Prints findings that stop nothing, unless the launch's settings ask for silence. */
void launch_report(struct arena *arena, const struct launch *launch,
                   const struct finding *findings);
