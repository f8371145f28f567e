/* Helpers for --json output. The JSON is valid even if a string is not UTF-8. */
#pragma once

#include <jansson.h>

#include "core/findings/finding.h"
#include "util/text.h"

/**
 * From here on jansson takes its memory from @p arena, so nothing needs json_decref(), and a
 * failed allocation fails the command. main() sets the command's arena.
 */
void json_use_arena(struct arena *arena);

/** A string in which U+FFFD stands for each byte that is not UTF-8; null for NULL. */
json_t *json_text(const char *text);

/** An integer; null if @p number is negative, which stands for "not known". */
json_t *json_count(long number);

/** Appends the formatted text to @p array. */
void json_add_text(json_t *array, const char *format, ...) PRINTF_LIKE(2);

/** An array of objects with `code`, `message`, `fix` and `refuses`. */
json_t *json_findings(const struct finding *findings);

/** Prints @p value, indented, on stdout. */
void json_print(const json_t *value);
