/* A finding's documentation, which the build takes from docs/findings.md. */
#pragma once

#include "cli/command.h"

/** Prints the section on @p code. Returns an exit status. */
int explain(const struct invocation *invocation, const char *code);
