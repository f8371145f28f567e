/* The toy runtime, and a function with an ordinal that is cheap enough to show a nanosecond. */
#pragma once

#include "../../test/fakes/toy/hip.h"

/** Answers with the ordinal that reached the runtime. */
int hipDeviceTotalMem(size_t *bytes, int logical);

/** Calls getenv() from inside the runtime, for a name that is no mask. */
const char *toy_read_setting(void);
