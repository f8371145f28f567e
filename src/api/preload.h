/* The shim, if the process has it. */
#pragma once

#include "core/findings/finding.h"

/** Whether the shim has taken over a runtime's @p function. */
bool preload_has_hooked(void *function);

/** As visshim_preload_finding(). Without the shim there is none. */
int preload_finding(int index, const char **code, const char **message, const char **fix);

bool preload_has_found(enum finding_code code);
