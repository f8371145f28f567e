/* What a library's file says of itself. The loader is not asked: its locks outlast a fork. */
#pragma once

#include "registry/vendor.h"

struct library_file {
    bool is_foreign; /**< It is for the other word size, so the loader passes over it. */
    uint32_t marks;  /**< The vendors marked in its path, real path, soname and needs. */
    const struct interface *offers[4]; /**< It is a runtime of these. */
};

/** A file that cannot be read has only the marks of its path. */
struct library_file library_file_read(const char *path);

bool library_file_offers(const struct library_file *file, const struct interface *api);
