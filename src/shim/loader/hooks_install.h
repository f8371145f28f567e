/* Pointing a runtime's symbols at stubs, and the slots that are bound to them already. */
#pragma once

#include "shim/loader/objects.h"
#include "shim/runtime/library.h"

/** Hooks the runtimes among the objects from number @p first on, which are all relocated. */
void hooks_install(const struct objects *objects, size_t first);

/** Whether @p object is still the one that @p library was made for, and no reload of it. */
bool hooks_are_installed(const struct library *library, const struct object *object);

/** Lets all of the library's calls through untouched, and reports that. */
void hooks_abandon(struct library *library, const char *cause);
