/* Writing log lines, each in one write. Nothing here raises a signal or can be cancelled. */
#pragma once

#include "util/arena.h"

/** Where a process's lines go, and whose they are. Any text may be NULL. */
struct logger {
    const char *file; /**< With %p, %h, %j and %u still in it; NULL for stderr. */
    bool is_json;     /**< Or else `visshim[host:pid] code: message; fix`. */
    const char *job;
    const char *login; /**< The name of a user who is not in /etc/passwd. */
    const char *vendor;
};

struct log_entry {
    const char *code; /**< Of a finding, or `info` or `debug`. */
    const char *message;
    const char *fix; /**< Or NULL. */
};

/** Returns false if the logger has no file, or that cannot be written. */
bool log_to_file(struct arena *arena, const struct logger *logger, const struct log_entry *entry);

void log_to_stderr(struct arena *arena, const struct logger *logger, const struct log_entry *entry);

/** A time since 1970 as `2026-01-31T23:59:59.999Z`. */
const char *log_time(struct arena *arena, long seconds, long nanoseconds);
