/* Opening a log file in a folder that other users can write to. */
#pragma once

#include "util/arena.h"

/**
 * Opens or creates @p path for appending. Returns the descriptor; -EACCES if the path leads through
 * a link that another user could have laid; or another errno.
 */
long log_file_open(struct arena *arena, const char *path);

/** Whether the open @p file is a regular one that can be read, and ends in the middle of a line. */
bool log_file_lacks_newline(struct arena *arena, long file);
