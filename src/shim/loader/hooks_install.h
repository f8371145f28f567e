/* Leading every path to a runtime library's functions through stubs. */
#pragma once

#include "shim/library.h"

/** Points the object's symbols at stubs, so that the loader hands those out from now on. */
void hooks_install(const struct object *object);

/**
 * Mends the slots that the loader has filled already. Those of a runtime library are pinned to the
 * real functions, and lead to its private view of the environment. All others lead to stubs.
 */
void got_rewrite(const struct object *object);

/** Whether @p library is still @p object, and not a fresh copy at the same address. */
bool hooks_are_installed(const struct library *library, const struct object *object);

/** Reports `not-hooked`, and lets all calls through: half a translation is worse than none. */
void hooks_abandon(struct library *library, const char *cause);
