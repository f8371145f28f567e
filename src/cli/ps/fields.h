/* The small files of /proc and /sys, and their `key value` lines. */
#pragma once

#include "util/arena.h"

/** The file's text; "" if it cannot be read. */
const char *fields_read(struct arena *arena, const char *path);

/** What follows @p key and blanks, on the line of @p text that begins so; or NULL. */
const char *fields_text(struct arena *arena, const char *text, const char *key);

/** The number there, or -1. */
long fields_number(struct arena *arena, const char *text, const char *key);
