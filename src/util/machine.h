/* The machine that this process runs on, for the core to ask. */
#pragma once

#include "core/vendor.h"

extern const struct machine this_machine;
