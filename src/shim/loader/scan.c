/*
 * All work is done inside a dl_iterate_phdr() callback. The loader's list is locked there, so no
 * object goes away and no two scans overlap.
 */
#include "shim/loader/scan.h"

#include <errno.h>
#include <sys/auxv.h>

#include "core/vendor.h"
#include "shim/loader/glance.h"
#include "shim/loader/hooks_install.h"
#include "shim/loader/signature.h"
#include "shim/loader/startup_objects.h"
#include "shim/report.h"
#include "shim/runtime.h"

/* The loader's counters as of the last scan. Its list grows only at the end. */
static _Atomic unsigned long long seen_adds;
static unsigned long long seen_removals;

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

/* The first object is the program. A runtime linked into that counts as part of it. Nor is the shim
 * one. */
static bool read_if_due(const struct walk *walk, const struct dl_phdr_info *info,
                        struct object *object)
{
    extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

    return walk->count && info->dlpi_addr != (uintptr_t)&__ehdr_start &&
           object_from_info(object, info) && signature_is_unhooked(object);
}

static void look_for_runtime(struct walk *walk, const struct dl_phdr_info *info)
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

    FOR_EACH_LIBRARY (library)
        if (library->object.base == info->dlpi_addr && object_from_info(&object, info) &&
            hooks_are_installed(library, &object))
            walk->held |= 1U << (library - libraries);
}

static void note_markers(struct walk *walk, const struct dl_phdr_info *info)
{
    (void)walk;
    libraries_nearby |= vendors_marked_in(info->dlpi_name);
}

static void take_symbols(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    if (read_if_due(walk, info, &object))
        hooks_install(&object);
}

static void take_slots(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    (void)walk;
    if (object_from_info(&object, info))
        got_rewrite(&object);
}

static void forget_unloaded(void)
{
    uint32_t held = library_next(NULL) ? walk_from(0, NULL, check_libraries).held : 0;

    FOR_EACH_LIBRARY (library)
        if (!(held >> (library - libraries) & 1))
            runtime_unload(library);
}

static void install_from(size_t first)
{
    int saved_errno = errno;

    walk_from(0, NULL, note_markers);
    walk_from(first, NULL, take_symbols);
    walk_from(first, NULL, take_slots);
    errno = saved_errno;
}

static int scan_start_up(struct dl_phdr_info *head, size_t size, void *context)
{
    struct walk found = walk_from(0, NULL, look_for_runtime);

    (void)size;
    (void)context;
    startup_objects_set_count(found.count);
    if (found.has_runtime)
        install_from(0);
    seen_removals = head->dlpi_subs;
    seen_adds = head->dlpi_adds;
    return 1;
}

/* Returns false if @p caller is in none of the last @p added objects. */
static bool scan_added(const void *caller, unsigned long long added, bool may_have_lost)
{
    size_t count = walk_from(SIZE_MAX, NULL, NULL).count;
    size_t first =
        added < count - startup_objects_count() ? count - added : startup_objects_count();
    struct walk found = walk_from(first, caller, look_for_runtime);

    /* A start-up object is initialised without the loader's lock, while another thread's dlopen()
     * may have listed objects that it has not yet relocated. */
    if (!found.has_caller)
        return false;
    /* glibc miscounts removals once there are several namespaces, so hooking always checks. */
    if (found.has_runtime || may_have_lost)
        forget_unloaded();
    if (found.has_runtime)
        install_from(first);
    return true;
}

static int scan_load(struct dl_phdr_info *head, size_t size, void *caller)
{
    unsigned long long added = head->dlpi_adds - seen_adds;

    (void)size;
    if (!added)
        return 1;

    bool may_have_lost = head->dlpi_subs != seen_removals && library_next(NULL);
    if ((!may_have_lost && glance_finds_no_runtime(caller, added)) ||
        scan_added(caller, added, may_have_lost)) {
        seen_removals = head->dlpi_subs;
        seen_adds = head->dlpi_adds;
    }
    return 1;
}

void scan_at_start(void)
{
    dl_iterate_phdr(scan_start_up, NULL);
}

void scan_after_load(const void *caller)
{
    dl_iterate_phdr(scan_load, (void *)caller);
}

static void report_missed(struct walk *walk, const struct dl_phdr_info *info)
{
    struct object object;

    if (read_if_due(walk, info, &object) && !library_of(&object))
        report_not_hooked(object.path, "it was loaded without the usual start-up code, or by a "
                                       "program built with -pg or for musl");
}

/* The loader's debugger interface since glibc 2.35, which older headers lack. */
struct debug_namespace {
    struct r_debug debug;
    const struct debug_namespace *next;
};

static void report_other_namespaces(const struct dl_phdr_info *program)
{
    struct object object;

    object_from_info(&object, program);

    const struct debug_namespace *space = (const void *)object_tag(&object, DT_DEBUG);
    while (space && space->debug.r_version >= 2 && (space = space->next))
        for (const struct link_map *map = space->debug.r_map; map; map = map->l_next)
            if (object_from_link_map(&object, map) && signature_is_unhooked(&object))
                report_not_hooked(object.path, "it was loaded with dlmopen");
}

static int last_scan(struct dl_phdr_info *head, size_t size, void *context)
{
    (void)size;
    (void)context;
    if (head->dlpi_adds != seen_adds) {
        forget_unloaded();
        walk_from(startup_objects_count(), NULL, report_missed);
    }
    if (head->dlpi_adds > startup_objects_count())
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
