/* Reading files and pipes, and the small text files of /proc and /sys. */
#pragma once

#include "util/text.h"

struct contents {
    char *bytes; /**< A NUL follows them. */
    size_t size;
};

/** Returns 0; -EFBIG as soon as it is over @p limit; or another errno. */
int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents);
int file_read_descriptor(struct arena *arena, int file, size_t limit, struct contents *contents);

/** The environment that a process started with; @p pid is 0 for this one. Returns 0 or an errno. */
int file_read_environment(struct arena *arena, int pid, char ***environment);

/** The text of the file at the formatted path; "" if it cannot be read, and errno says why. */
const char *file_text(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/** The sorted paths that match a formatted glob pattern, which may have {a,b}; then NULL. */
const char **files_matching(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/** What follows @p key and blanks, on the line of @p text that begins so; or NULL. */
const char *field_text(struct arena *arena, const char *text, const char *key);

/** The number there, or -1. With the key "", the number that @p text begins with. */
long field_number(const char *text, const char *key);

/** The file that a @p line of /proc/PID/maps maps as code, or NULL. */
const char *mapped_code(const char *line);
