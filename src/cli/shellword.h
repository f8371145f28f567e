/* One word of a shell command, as far as it can be known without a shell. */
#pragma once

#include <stdbool.h>

#include "util/arena.h"

struct shell_word {
    const char *end; /**< Where reading stopped. */
    size_t length;   /**< Of the value. */
    bool unclosed;   /**< A quote runs to the end of the text. */
    bool expands;    /**< A shell would substitute a variable or a command in it. */
};

/**
 * Removes the quoting from the word at @p text. The value goes to @p value unless that is NULL,
 * with no NUL after it; it is never longer than the word.
 */
struct shell_word shell_word_read(const char *text, char *value);

/** @p text as one word. @p for_people it is printable ASCII, and quoted only if need be. */
const char *shell_word_quote(struct arena *arena, const char *text, bool for_people);
