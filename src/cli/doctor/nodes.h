/* A vendor's device nodes on this machine, and whether this user may open them. */
#pragma once

#include "core/findings/finding.h"
#include "registry/registry.h"

/**
 * A phrase such as `6 of 8 can be opened`, which names the nodes that are denied, replaced or
 * hidden. Adds `node-denied` to @p findings if it applies. @p may_open says that the driver has
 * just answered, so that opening a node will not hang.
 */
const char *nodes_check(struct arena *arena, const struct vendor *vendor, bool may_open,
                        struct finding **findings);
