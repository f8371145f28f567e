/*
 * The format of all that visshim keeps in the environment. Job scripts source the output of
 * `printenv`, or pass it through `xargs`, so a value is one word that no shell splits or expands:
 *
 *     2/host:node7/job:4711.0/HIP_VISIBLE_DEVICES:4,5
 *
 * It begins with a version. Each "/" begins a row, and ":" separates the row's fields. In a field,
 * any byte but A-Z a-z 0-9 _ . , + @ - is written as in a URL, so "4, 6" becomes "4,%206".
 */
#pragma once

#include "util/arena.h"

enum {
    WORD_FIELD_LIMIT = 6
};

/** An empty or missing field is NULL. */
struct word_row {
    const char *fields[WORD_FIELD_LIMIT];
};

/** A copy of @p word with @p row appended. For the first row, @p word is only the version: "2". */
const char *word_append(struct arena *arena, const char *word, struct word_row row);

/**
 * Reads the row at @p rest, which is what follows the version or the previous row, and moves past
 * it. Returns false if there is none. Fields past the limit are skipped.
 */
bool word_read_row(struct arena *arena, const char **rest, struct word_row *row);

/** @p typed without the bytes that a field would escape, such as blanks and quotes. */
const char *word_strip(struct arena *arena, const char *typed);

/** Replaces each %XX in @p text by its byte, in place. Returns @p text. */
char *percent_decode(char *text);
