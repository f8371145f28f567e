/* Text files as other systems write them. */
#pragma once

#include "util/arena.h"

/**
 * A copy of @p bytes, with UTF-16 turned into UTF-8, and a NUL after it. @p size becomes its
 * length. A byte-order mark is kept, as U+FEFF. NULL without memory.
 */
char *encoding_to_utf8(struct arena *arena, const char *bytes, size_t *size);

/** Makes every line of @p text end in a plain "\n", in place. */
void encoding_unify_lines(char *text);

/**
 * Makes @p text fit for libyaml, in place: `?` stands for each byte that is not UTF-8, as in a
 * comment saved in Latin-1, and a blank for each control character.
 */
void encoding_make_printable(char *text);
