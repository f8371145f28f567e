/*
 * All work is done inside a dl_iterate_phdr() callback. The loader's list is locked there, so no
 * object goes away and no two scans overlap.
 */
#include "shim/scan.h"

#include <errno.h>
#include <sys/auxv.h>

#include "core/vendor.h"
#include "shim/adopt.h"
#include "shim/report.h"
#include "shim/runtime.h"
#include "shim/sign.h"

/* The loader's list as of the last scan. It grows at its end, and never loses a start-up object. */
static struct {
    _Atomic unsigned long long adds;
    unsigned long long removals;
    size_t count;
    size_t start_up_count;
} seen;

struct walk {
    void (*visit)(struct walk *walk, const struct dl_phdr_info *info);
    size_t first; /* Objects before it are only counted. */
    size_t count;
    const void *caller;
    bool has_caller;
    bool has_runtime;
    uint32_t held; /* One bit for each library that is still loaded. */
};

static int step(struct dl_phdr_info *info, size_t size, void *context)
{
    struct walk *walk = context;

    (void)size;
    if (walk->count >= walk->first)
        walk->visit(walk, info);
    walk->count++;
    return 0;
}

static struct walk walk_from(size_t first, const void *caller,
                             void (*visit)(struct walk *, const struct dl_phdr_info *))
{
    struct walk walk = {.visit = visit, .first = first, .caller = caller};

    dl_iterate_phdr(step, &walk);
    return walk;
}

/* The first object is the program. A runtime linked into that counts as part of it. */
static bool read_if_due(const struct walk *walk, const struct dl_phdr_info *info,
                        struct object *object)
{
    return walk->count && object_from_info(object, info) && sign_is_unhooked_runtime(object);
}

static void survey(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    if (walk->caller && !walk->has_caller)
        walk->has_caller = info_contains(info, walk->caller);
    if (!walk->has_runtime)
        walk->has_runtime = read_if_due(walk, info, &object);
}

static void check_libraries(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    FOR_EACH_LIBRARY(library)
    if (library->object.base == info->dlpi_addr && object_from_info(&object, info) &&
        adopt_holds(library, &object))
        walk->held |= 1U << (library - libraries);
}

static void note_surroundings(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    libraries_nearby |= vendors_marked_in(info->dlpi_name);
    if (walk->count < seen.start_up_count && object_from_info(&object, info))
        adopt_note_start_up(walk->count, &object);
}

static void take_symbols(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    if (read_if_due(walk, info, &object))
        adopt_symbols(&object);
}

static void take_slots(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    (void)walk;
    if (object_from_info(&object, info))
        adopt_slots(&object);
}

static void forget_unloaded(void)
{
    uint32_t held = library_next(NULL) ? walk_from(0, NULL, check_libraries).held : 0;

    FOR_EACH_LIBRARY(library)
    if (!(held >> (library - libraries) & 1))
        runtime_unload(library);
}

static void adopt_from(size_t first)
{
    int saved_errno = errno;

    walk_from(0, NULL, note_surroundings);
    walk_from(first, NULL, take_symbols);
    walk_from(first, NULL, take_slots);
    errno = saved_errno;
}

/* The first place in the list where a new object can be. */
static size_t first_unseen(const struct dl_phdr_info *head)
{
    unsigned long long removed = head->dlpi_subs - seen.removals;

    /* glibc miscounts removals once there are several namespaces; `removed` may then wrap. */
    return removed < seen.count - seen.start_up_count ? seen.count - removed : seen.start_up_count;
}

static int scan(struct dl_phdr_info *head, size_t size, void *caller)
{
    (void)size;
    if (head->dlpi_adds == seen.adds)
        return 1;

    size_t first = first_unseen(head);
    struct walk found = walk_from(first, caller, survey);
    if (caller && !found.has_caller && first > seen.start_up_count) {
        first = seen.start_up_count;
        found = walk_from(first, caller, survey);
    }
    /* A start-up object is initialised without the loader's lock, while another thread's dlopen()
     * may have listed objects that it has not yet relocated. */
    if (caller && !found.has_caller)
        return 1;

    if (!caller)
        seen.start_up_count = found.count;
    if ((found.has_runtime || head->dlpi_subs != seen.removals) && library_next(NULL)) {
        forget_unloaded();
        /* A new object may lie where a library was, and have been taken for it. */
        found = walk_from(first, NULL, survey);
    }
    if (found.has_runtime)
        adopt_from(first);
    seen.removals = head->dlpi_subs;
    seen.count = found.count;
    seen.adds = head->dlpi_adds;
    return 1;
}

void scan_at_start(void)
{
    dl_iterate_phdr(scan, NULL);
}

void scan_after_load(const void *caller)
{
    dl_iterate_phdr(scan, (void *)caller);
}

static void report_missed(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    if (read_if_due(walk, info, &object) && !library_of(&object))
        report_not_hooked(object.path, "it was loaded without the usual start-up code, or by a "
                                       "program built with -pg or for musl");
}

/* The loader's debugger interface since glibc 2.35, which older headers lack. */
struct namespace
{
    struct r_debug debug;
    const struct namespace *next;
};

static void report_other_namespaces(const struct dl_phdr_info *program)
{
    struct object object;

    object_from_info(&object, program);

    const struct namespace *space = (const void *)object_tag(&object, DT_DEBUG);
    while (space && space->debug.r_version >= 2 && (space = space->next))
        for (const struct link_map *map = space->debug.r_map; map; map = map->l_next)
            if (object_from_link_map(&object, map) && sign_is_unhooked_runtime(&object))
                report_not_hooked(object.path, "it was loaded with dlmopen");
}

static int last_scan(struct dl_phdr_info *head, size_t size, void *context)
{
    (void)size;
    (void)context;
    if (head->dlpi_adds != seen.adds) {
        forget_unloaded();
        walk_from(seen.start_up_count, NULL, report_missed);
    }
    if (head->dlpi_adds > seen.start_up_count)
        report_other_namespaces(head);
    return 1;
}

void scan_at_exit(void)
{
    dl_iterate_phdr(last_scan, NULL);
}

struct search {
    const void *address;
    const char *path;
};

static int match_file(struct dl_phdr_info *info, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    if (!info_contains(info, search->address))
        return 0;
    search->path = *info->dlpi_name ? info->dlpi_name : (const char *)getauxval(AT_EXECFN);
    return 1;
}

const char *scan_file_at(const void *address)
{
    struct search search = {.address = address};

    dl_iterate_phdr(match_file, &search);
    return search.path;
}
