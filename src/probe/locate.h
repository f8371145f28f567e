/* Finding a vendor's runtime library without loading it. */
#pragma once

#include "probe/file.h"
#include "registry/vendor.h"

/** Where a library was found, least preferred first. */
enum place {
    PLACE_NOWHERE,
    PLACE_INSTALLED, /**< In the loader's cache, a system directory or the vendor's root. */
    PLACE_ON_PATH,   /**< In LD_LIBRARY_PATH. */
    PLACE_LOADED,
};

struct site {
    enum place place;
    const struct interface *api;
    const char *path;
};

/** What every search needs: read once, since detection searches for each vendor. */
struct locator {
    struct arena *arena;
    struct loaded_library *loaded;
    uint32_t marked; /**< The vendors marked in the paths of the loaded libraries. */
    struct contents cache;
    char **environment; /**< Without VISSHIM_VENDOR, which would overrule the evidence. */
};

struct locator locator_make(struct arena *arena);

/** The best library that the evidence gives to @p vendor rather than to another. */
struct site locate_own(const struct locator *locator, const struct vendor *vendor);

/** The same for a vendor that the user has named, which overrules the evidence. */
struct site locate_named(const struct locator *locator, const struct vendor *vendor);

/** Whether the dynamic loader would find a library of that file name. */
bool library_is_installed(const struct locator *locator, const char *name);

/** The path that the loader's cache holds for the soname @p name, or NULL. */
const char *locate_in_cache(const struct locator *locator, const char *name);

struct library_file {
    bool is_foreign; /**< It is for the other word size, so the loader passes over it. */
    uint32_t marks;  /**< The vendors marked in its path, real path, soname and needs. */
    const struct interface *offers[4]; /**< It is a runtime of these. */
};

/** A file that cannot be read has only the marks of its path. */
struct library_file library_file_read(const char *path);

bool library_file_offers(const struct library_file *file, const struct interface *api);
