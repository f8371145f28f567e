/* Seeks a runtime among loaded libraries, in LD_LIBRARY_PATH, ld.so.cache and install folders. */
#include "probe/locate.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/plan/plan.h"

#define SYSTEM_DIRECTORIES "/usr/local/lib:/usr/lib64:/lib64:/usr/lib:/lib"

enum {
    FILE_LIMIT = 64 * 1024 * 1024,
};

struct loaded_library {
    const char *path;
    struct library_file file;
    struct loaded_library *next;
};

/* Prepends to `loaded`. Later libraries have lower addresses, so the list ends up in load order. */
static void note_library(struct locator *locator, const char *path)
{
    struct loaded_library *note = path ? arena_alloc(locator->arena, sizeof(*note)) : NULL;

    if (!note)
        return;
    *note = (struct loaded_library){path, library_file_read(path), locator->loaded};
    locator->loaded = note;
    locator->marked |= vendors_marked_in(path);
}

struct locator locator_make(struct arena *arena)
{
    struct locator locator = {.arena = arena};
    struct contents maps = {0};

    if (file_read(arena, "/proc/self/maps", FILE_LIMIT, &maps) == 0)
        for (const char *line; (line = strsep(&maps.bytes, "\n"));)
            note_library(&locator, mapped_code(line));
    if (file_read(arena, "/etc/ld.so.cache", FILE_LIMIT, &locator.cache) < 0)
        locator.cache = (struct contents){0};
    locator.environment = environment_with(arena, environ, "VISSHIM_VENDOR", NULL);
    return locator;
}

static const char *find_loaded(const struct locator *locator, const struct interface *api)
{
    for (const struct loaded_library *library = locator->loaded; library; library = library->next)
        if (library_file_offers(&library->file, api))
            return library->path;
    return NULL;
}

/* Whether the loader would try @p path. It skips a 32-bit library, but not a damaged one. */
static bool is_candidate(const char *path)
{
    return access(path, F_OK) == 0 && !library_file_read(path).is_foreign;
}

/* Finds a library of @p api in the colon-separated @p directories, each followed by @p below. */
static const char *find_in(struct arena *arena, const char *directories, const char *below,
                           const struct interface *api)
{
    while (directories && *directories) {
        int length = (int)strcspn(directories, ":;");

        FOR_EACH (name, api->libraries) {
            char path[PATH_MAX];
            int size = snprintf(path, sizeof(path), "%.*s%s/%s", length, directories, below, *name);

            if (length > 0 && size > 0 && size < PATH_MAX && is_candidate(path))
                return text_copy(arena, path, (size_t)size);
        }
        directories += length + (directories[length] != '\0');
    }
    return NULL;
}

static const char *find_below(struct arena *arena, const char *root, const struct interface *api)
{
    const char *path = find_in(arena, root, "/lib64", api);

    return path ? path : find_in(arena, root, "/lib", api);
}

static const char *find_in_roots(struct arena *arena, const struct vendor *vendor,
                                 const struct interface *api)
{
    const char *variable = vendor->detection.root_variable;
    const char *path = variable ? find_below(arena, secure_getenv(variable), api) : NULL;

    FOR_EACH (root, vendor->detection.install_roots)
        path = path ? path : find_below(arena, *root, api);
    return path;
}

/* Every format of ld.so.cache ends in a table of whole paths, so a search of the text will do. */
const char *locate_in_cache(const struct locator *locator, const char *name)
{
    const char *cache = locator->cache.bytes;

    if (!cache)
        return NULL;

    const char *end = cache + locator->cache.size;
    const char *ending = text_format(locator->arena, "/%s", name);

    for (const char *at = cache; (at = memmem(at, (size_t)(end - at), ending, strlen(ending) + 1));
         at++) {
        const char *before = memrchr(cache, '\0', (size_t)(at - cache));

        if (before && before[1] == '/' && is_candidate(before + 1))
            return before + 1;
    }
    return NULL;
}

static const char *find_in_system(const struct locator *locator, const struct interface *api)
{
    const char *path = NULL;

    FOR_EACH (name, api->libraries)
        path = path ? path : locate_in_cache(locator, *name);
    return path ? path : find_in(locator->arena, SYSTEM_DIRECTORIES, "", api);
}

bool library_is_installed(const struct locator *locator, const char *name)
{
    const struct interface sought = {.libraries = {name}};

    return find_in(locator->arena, secure_getenv("LD_LIBRARY_PATH"), "", &sought) ||
           find_in_system(locator, &sought);
}

static bool belongs_to(const struct locator *locator, const struct vendor *vendor,
                       const struct interface *api, const char *path)
{
    struct evidence evidence = {
        .own = library_file_read(path).marks,
        .nearby = locator->marked,
        .environment = locator->environment,
        .machine = &this_machine,
    };

    return vendor_identify(api, &evidence, NULL) == vendor;
}

static struct site locate_api(const struct locator *locator, const struct vendor *vendor,
                              const struct interface *api, bool named)
{
    const struct site found[] = {
        {PLACE_LOADED, api, find_loaded(locator, api)},
        {PLACE_ON_PATH, api, find_in(locator->arena, secure_getenv("LD_LIBRARY_PATH"), "", api)},
        {PLACE_INSTALLED, api, find_in_system(locator, api)},
        {PLACE_INSTALLED, api, find_in_roots(locator->arena, vendor, api)},
    };
    struct site borrowed = {0};

    for (const struct site *at = found; at < found + LENGTH(found); at++) {
        if (!at->path)
            continue;
        if (belongs_to(locator, vendor, api, at->path) || (named && at->place >= PLACE_ON_PATH))
            return *at;
        /*
         * For a named vendor, fall back to another vendor's library of its first interface. So
         * NVIDIA's libcuda may serve for Iluvatar, but not for MetaX, whose own API comes first.
         */
        if (named && api == vendor->apis[0] && !borrowed.path)
            borrowed = *at;
    }
    return borrowed;
}

static struct site locate_best(const struct locator *locator, const struct vendor *vendor,
                               bool named)
{
    struct site best = {0};

    FOR_EACH (api, vendor->apis) {
        struct site location = locate_api(locator, vendor, *api, named);

        if (location.place > best.place)
            best = location;
    }
    return best;
}

struct site locate_own(const struct locator *locator, const struct vendor *vendor)
{
    return locate_best(locator, vendor, false);
}

struct site locate_named(const struct locator *locator, const struct vendor *vendor)
{
    /* An unknown vendor is assumed to be CUDA-compatible, so look for CUDA's libraries. */
    static const struct vendor imitator = {.apis = {&cuda_runtime_api, &cuda_driver_api}};

    return locate_best(locator, vendor->apis[0] ? vendor : &imitator, true);
}
