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

/** The inputs of every library search. They are read once, since detection tries each vendor. */
struct locator {
    struct arena *arena;
    struct loaded_library *loaded;
    uint32_t marked; /**< A bit for each vendor that the path of a loaded library points to. */
    struct contents cache;
    char **environment; /**< Without VISSHIM_VENDOR, which would overrule the evidence. */
};

struct locator locator_make(struct arena *arena);

/** The best runtime library of @p vendor. Skips a library that seems to be another vendor's. */
struct site locate_own(const struct locator *locator, const struct vendor *vendor);

/** As locate_own(), for a vendor that the user named: another vendor's library may then do. */
struct site locate_named(const struct locator *locator, const struct vendor *vendor);

/** Whether the dynamic loader would find a library of that file name. */
bool library_is_installed(const struct locator *locator, const char *name);

/** The path that the loader's cache holds for the soname @p name, or NULL. */
const char *locate_in_cache(const struct locator *locator, const char *name);

struct library_file {
    bool is_foreign; /**< It is not a 64-bit file, so the loader skips it. */
    uint32_t marks;  /**< A bit for each vendor that its paths, soname or DT_NEEDED point to. */
    const struct interface *offers[4]; /**< The interfaces that it implements as a runtime. */
};

/** Reads the library at @p path. If the file is unreadable, only `marks` is set, from the path. */
struct library_file library_file_read(const char *path);

bool library_file_offers(const struct library_file *file, const struct interface *api);
