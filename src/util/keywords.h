/*
 * The words that a user may type in one place, kept as one string: "enforce|strict|warn|off". The
 * parser, the error message, --help and shell completion all work from that string.
 */
#pragma once

#include "util/text.h"

/** The position of @p typed in @p keywords, from 0, or -1. See text_equal_loosely(). */
int keywords_find(const char *keywords, const char *typed);

/** The word at @p position, or NULL past the last. */
const char *keywords_at(struct arena *arena, const char *keywords, int position);

/** The keyword that @p typed misspells or abbreviates, such as "strict" for "str"; or NULL. */
const char *keywords_nearest(struct arena *arena, const char *keywords, const char *typed);

/** For a message: "enforce, strict, warn or off". */
const char *keywords_describe(struct arena *arena, const char *keywords);
