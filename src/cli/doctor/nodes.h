/* A vendor's device nodes on this machine, and whether this user may open them. */
#pragma once

#include "core/finding.h"
#include "registry/registry.h"

/** A phrase such as `6 of 8 can be opened`. Adds `node-denied` to @p findings if it applies. */
const char *nodes_check(struct arena *arena, const struct vendor *vendor,
                        struct finding **findings);
