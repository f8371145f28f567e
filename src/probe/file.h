/* Reading files and pipes, and the small text files of /proc and /sys. */
#pragma once

#include "util/text.h"

struct contents {
    char *bytes; /**< Ends with a NUL, which `size` does not count. */
    size_t size;
};

/** Reads a whole file. Returns 0, -EFBIG if it is over @p limit bytes, or another -errno. */
int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents);
int file_read_descriptor(struct arena *arena, int file, size_t limit, struct contents *contents);

/** Reads /proc/PID/environ, or our own if @p pid is 0. Returns 0 or a negative errno. */
int file_read_environment(struct arena *arena, int pid, char ***environment);

/** The text of the file at the formatted path; "" if it cannot be read, and errno says why. */
const char *file_text(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/** The sorted paths that match the formatted glob, which may have {a,b}. Ends with NULL. */
const char **files_matching(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/** Finds the line that begins with @p key: "Name:" in "Name: bash" gives "bash". Else NULL. */
const char *field_text(struct arena *arena, const char *text, const char *key);

/** As field_text(), but gives a number, or -1. With the key "", it reads the start of @p text. */
long field_number(const char *text, const char *key);

/** The path in a @p line of /proc/PID/maps, if the mapping is executable; else NULL. */
const char *mapped_code(const char *line);
