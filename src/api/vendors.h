#pragma once

#include "registry/registry.h"

/** The entry for a name that the API takes, "unknown" and "cpu" among them. -EINVAL or -ENOENT. */
int vendors_look_up(const char *name, const struct vendor **vendor);
