/* Writing log lines, each with one write(). Nothing here raises a signal or can be cancelled. */
#pragma once

#include "util/arena.h"

/** Where a process's log lines go, and what they say about the process. Any string may be NULL. */
struct logger {
    const char *file; /**< The path, with %p, %h, %j and %u not yet expanded; NULL for stderr. */
    bool is_json;     /**< If false, a line is `visshim[host:pid] code: message; fix`. */
    const char *job;
    const char *login; /**< The user name to log if /etc/passwd does not list the user. */
    const char *vendor;
};

struct log_entry {
    const char *code; /**< A finding's code, such as `late-mask`; or `info` or `debug`. */
    const char *message;
    const char *fix; /**< Or NULL. */
};

/** Returns false if the logger has no file, or if the file cannot be written. */
bool log_to_file(struct arena *arena, const struct logger *logger, const struct log_entry *entry);

void log_to_stderr(struct arena *arena, const struct logger *logger, const struct log_entry *entry);

/** A time since 1970 as `2026-01-31T23:59:59.999Z`. */
const char *log_time(struct arena *arena, long seconds, long nanoseconds);
