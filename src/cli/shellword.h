/* Quoting for a shell. */
#pragma once

#include <stdbool.h>

#include "util/arena.h"

/** @p text as one word. @p for_people it is printable ASCII, and quoted only if need be. */
const char *shell_word_quote(struct arena *arena, const char *text, bool for_people);
