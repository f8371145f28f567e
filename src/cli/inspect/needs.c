/* Follows DT_NEEDED as glibc's loader would, without loading anything. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/inspect/inspection.h"
#include "probe/locate.h"
#include "util/text.h"

struct library_search {
    struct arena *arena;
    struct locator locator;
    struct elf_file *file;
};

/* The loader skips a file of another architecture. */
static bool try_path(const struct library_search *search, struct elf_file *library,
                     const char *path)
{
    struct binary binary;
    const char *problem;

    if (!path || elf_file_read(search->arena, path, BINARY_CONSTANTS, &binary, &problem) < 0 ||
        !binary_same_architecture(&binary, &search->file->binary))
        return false;
    library->path = text_copy(search->arena, path, strlen(path));
    library->binary = binary;
    return true;
}

/* Tries each of the colon-separated @p directories, where $ORIGIN is that of @p owner. */
static bool try_directories(const struct library_search *search, struct elf_file *library,
                            const char *directories, const struct elf_file *owner)
{
    const char *slash = strrchr(owner->path, '/');

    while (directories && *directories) {
        const char *end = strchrnul(directories, ':');
        const char *rest = text_after(directories, "$ORIGIN");
        char path[PATH_MAX];

        rest = rest ? rest : text_after(directories, "${ORIGIN}");
        int origin_length = rest && slash ? (int)(slash - owner->path) : 0;
        rest = rest ? rest : directories;

        int length = snprintf(path, sizeof(path), "%s%.*s%.*s/%s", end == directories ? "." : "",
                              origin_length, owner->path, (int)(end - rest), rest, library->name);
        if (length > 0 && length < PATH_MAX && try_path(search, library, path))
            return true;
        directories = *end ? end + 1 : end;
    }
    return false;
}

static bool find(const struct library_search *search, struct elf_file *library)
{
    const struct elf_file *needer = library->needer;

    if (strchr(library->name, '/'))
        return try_path(search, library, library->name);
    for (const struct elf_file *at = needer; at && !needer->binary.runpath; at = at->needer)
        if (!at->binary.runpath && try_directories(search, library, at->binary.rpath, at))
            return true;
    return try_directories(search, library, getenv("LD_LIBRARY_PATH"), search->file) ||
           try_directories(search, library, needer->binary.runpath, needer) ||
           try_path(search, library, locate_in_cache(&search->locator, library->name)) ||
           try_directories(search, library, "/lib64:/usr/lib64:/lib:/usr/lib", needer);
}

static void add_need(const struct library_search *search, const struct elf_file *needer,
                     const char *name)
{
    struct elf_file *last = search->file;

    for (struct elf_file *known = search->file; known; known = known->next) {
        if (text_equal(known->binary.soname, name) ||
            (known->needer && text_equal(known->name, name)))
            return;
        last = known;
    }

    struct elf_file *library = last->next = arena_alloc(search->arena, sizeof(*library));
    if (!library)
        return;
    *library = (struct elf_file){.name = name, .needer = needer};
    find(search, library);
}

void needs_follow(struct arena *arena, struct elf_file *file)
{
    struct library_search search = {.arena = arena, .locator = locator_make(arena), .file = file};

    for (const struct elf_file *needer = file; needer; needer = needer->next)
        for (const char **name = needer->binary.needed; name && *name; name++)
            add_need(&search, needer, *name);
}
