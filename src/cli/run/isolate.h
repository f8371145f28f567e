/* --isolate: the kernel hides the devices that the mask hides. */
#pragma once

#include "cli/command.h"
#include "core/plan/launch.h"

/**
 * Leaves this process with the launch's devices alone, and renumbers `launch->environment` for
 * that. Returns 0, or an exit status once it has said why; the command must not start then.
 */
int isolate_launch(const struct invocation *invocation, struct launch *launch);
