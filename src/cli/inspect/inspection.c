#include "cli/inspect/inspection.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/shellword.h"
#include "core/plan/bypass.h"
#include "probe/locate.h"
#include "registry/signature.h"
#include "util/text.h"

#define WITHOUT_SHIM_FIX "eval \"$(visshim env)\"  # repairs the mask without the shim"

static void add_use(struct arena *arena, struct inspection *inspection, enum relation relation,
                    const struct interface *api, const struct elf_file *library)
{
    struct use **end = &inspection->uses;

    for (; *end; end = &(*end)->next)
        if ((*end)->api == api && (relation == RELATION_NAMES || (*end)->library == library))
            return;
    if ((*end = arena_alloc(arena, sizeof(**end))))
        **end = (struct use){
            relation, api, elf_file_vendor(inspection->file, library, api, environ), library, NULL};
}

/* For a library that is not installed, its name is the only evidence. */
static const struct interface *api_called(const char *soname)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            FOR_EACH (file, (*api)->libraries)
                if (library_is_named(soname, *file))
                    return *api;
    return NULL;
}

static void find_uses(struct arena *arena, struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;

    for (const struct elf_file *library = file; library; library = library->next) {
        const struct interface *missing = library->path ? NULL : api_called(library->name);
        enum relation own = file->binary.is_program ? RELATION_EMBEDS : RELATION_IS;

        FOR_EACH (api, library->binary.offers)
            add_use(arena, inspection, library == file ? own : RELATION_NEEDS, *api, library);
        if (library->binary.embeds_cudart)
            add_use(arena, inspection, RELATION_EMBEDS, &cuda_runtime_api, library);
        if (missing)
            add_use(arena, inspection, RELATION_NEEDS, missing, library);
    }
    FOR_EACH (api, file->binary.names)
        add_use(arena, inspection, RELATION_NAMES, *api, file);
}

static const char *libc_of(const struct binary *binary)
{
    for (const char **name = binary->needed; *name; name++) {
        if (text_after(*name, "libc.so.6"))
            return "glibc";
        if (text_after(*name, "libc.musl"))
            return "musl";
    }
    if (binary->interpreter)
        return strstr(binary->interpreter, "/ld-musl")    ? "musl"
               : strstr(binary->interpreter, "/ld-linux") ? "glibc"
                                                          : "other";
    for (const char **name = binary->needed; *name; name++)
        if (text_after(*name, "libc.so"))
            return "other";
    return NULL;
}

static void add_not_hooked(struct arena *arena, struct inspection *inspection, const char *message,
                           const char *fix)
{
    findings_add(arena, &inspection->findings, FINDING_NOT_HOOKED, message, fix);
}

/* Whether the loader will put the shim into the process at all. */
static void check_preload(struct arena *arena, struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;
    const char *obstacle = program_obstacle(arena, file->path, &file->binary);

    if (obstacle)
        add_not_hooked(
            arena, inspection,
            text_join(arena, "the file ", obstacle, ", so this shim cannot be preloaded there"),
            WITHOUT_SHIM_FIX);
    if (inspection->libc && !text_equal(inspection->libc, "glibc"))
        add_not_hooked(
            arena, inspection,
            text_equal(inspection->libc, "musl")
                ? "the file is for musl, where the shim hooks a runtime that the program "
                  "links, but none that it loads later"
                : "the file is for another libc than glibc, where the shim may not load",
            WITHOUT_SHIM_FIX);
}

/* The shim always finds a runtime that the program links, but may miss one that dlopen loads. */
static void check_callback(struct arena *arena, struct inspection *inspection)
{
    const struct binary *binary = &inspection->file->binary;

    for (const struct use *use = inspection->uses; use; use = use->next) {
        const struct elf_file *runtime = use->library;
        bool is_library = use->relation == RELATION_IS || use->relation == RELATION_NEEDS;

        if (use->relation == RELATION_EMBEDS && use->api != &cuda_runtime_api)
            add_not_hooked(
                arena, inspection,
                text_format(arena,
                            "the %s functions are part of the program, and the shim hooks "
                            "only shared libraries",
                            use->api->name),
                WITHOUT_SHIM_FIX);
        if (is_library && runtime->path && !binary->is_program && !binary->has_load_callback &&
            !runtime->binary.has_load_callback)
            add_not_hooked(
                arena, inspection,
                text_format(
                    arena,
                    "%s has no load callback (it was linked with -nostartfiles or -Wl,-init), so "
                    "the shim can miss it when a program loads it with dlopen",
                    text_escape(arena, runtime->path)),
                text_format(arena, "export LD_PRELOAD=\"$LD_PRELOAD\":%s",
                            shell_word_quote(arena, runtime->path, true)));
    }
}

static bool needs_library(const struct binary *binary, const char *file)
{
    for (const char **name = binary->needed; *name; name++)
        if (text_after(*name, file))
            return true;
    return false;
}

/* Only the file's own needs count: its MPI library may need the lower layer just to list peers. */
static void check_lower_layer(struct arena *arena, struct inspection *inspection)
{
    const struct binary *binary = &inspection->file->binary;

    FOR_EACH_VENDOR (vendor) {
        const struct interface *api = vendor->apis[0];
        bool is_alone = vendor->lower_layer && needs_library(binary, api->companions[0].file);

        is_alone &= !binary->soname || !companion_is_named(&api->companions[1], binary->soname);
        for (const struct use *use = inspection->uses; use; use = use->next)
            is_alone &= use->api != api;
        if (!is_alone)
            continue;

        struct layers layers = layers_read(arena, vendor, environ);
        inspection->bypassed = vendor;
        bypass_check_file(arena, &inspection->findings, &layers);
    }
}

int inspection_make(struct arena *arena, const char *path, struct inspection *inspection,
                    const char **problem)
{
    struct elf_file *file = arena_alloc(arena, sizeof(*file));
    char *real_path = arena_alloc(arena, PATH_MAX);

    *problem = strerror(ENOMEM);
    if (!file || !real_path)
        return -ENOMEM;

    int status = elf_file_read(arena, path, BINARY_CONSTANTS, &file->binary, problem);
    if (status < 0)
        return status;
    file->name = path;
    file->path = realpath(path, real_path) ? real_path : path;
    needs_follow(arena, file);

    *inspection = (struct inspection){
        .file = file,
        .libc = libc_of(&file->binary),
        .is_static = file->binary.is_program && !file->binary.interpreter,
    };
    find_uses(arena, inspection);
    check_preload(arena, inspection);
    check_callback(arena, inspection);
    check_lower_layer(arena, inspection);
    return 0;
}
