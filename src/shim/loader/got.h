/* Rewriting the slots that the loader bound before a runtime was hooked. */
#pragma once

#include "shim/loader/objects.h"

/**
 * In a runtime, pins the calls to itself and its other layers, and gives it its own environment and
 * pthread_create(). In any other object, repoints the slots of hooked functions. @p with_setenv
 * adds those of setenv() and its kin. Returns 0, or the negative errno with which the system
 * refused.
 */
int got_rewrite(const struct objects *objects, const struct object *object, bool with_setenv);
