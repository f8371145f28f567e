/* The variables in a file as people save them. Pure: nothing is read, expanded or run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/arena.h"

enum {
    ENVFILE_SIZE_LIMIT = 16 * 1024 * 1024,
    ENVFILE_REMARK_LIMIT = 8,
};

enum remark_kind {
    REMARK_SKIPPED,  /**< The line was not understood. */
    REMARK_FATAL,    /**< The same, and it is about a mask or a setting, so no answer is safe. */
    REMARK_UNQUOTED, /**< A mask lost quotes that a shell removes and Docker keeps. */
    REMARK_KIND_COUNT,
};

struct remark {
    enum remark_kind kind;
    int line;           /**< Counted from 1. */
    const char *text;   /**< The start of the line, not escaped. */
    const char *reason; /**< `it is not NAME=value`; NULL with REMARK_UNQUOTED. */
};

struct envfile {
    /** Sorted by name. A name occurs once, with the last value that the file gave it. */
    char **environment;
    /** The first ENVFILE_REMARK_LIMIT of each kind, in the file's order. */
    struct remark remarks[REMARK_KIND_COUNT * ENVFILE_REMARK_LIMIT];
    int remark_count;
    int totals[REMARK_KIND_COUNT];
};

/**
 * Reads the output of `env`, `env -0` and `export -p`, Docker and dotenv files, and `export` and
 * `unset` lines, in UTF-8 or UTF-16 and with any line ending. Returns 0, -EFBIG or -ENOMEM.
 */
int envfile_parse(struct arena *arena, const char *bytes, size_t size, struct envfile *file);
