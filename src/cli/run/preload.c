/* Finds the shim, and checks that the loader will preload it. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/elf_file.h"
#include "cli/run/run.h"

/* Relative to the executable, in an installation, a tarball, a wheel and the build tree. */
static const char *const shim_directories[] = {VISSHIM_SHIM_DIRECTORY, "../lib", ".", "../shim"};

static const char *real_path(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];

    return path && realpath(path, resolved) ? text_duplicate(arena, resolved) : NULL;
}

static const char *own_directory(struct arena *arena)
{
    const char *path = real_path(arena, "/proc/self/exe");

    if (!path)
        path = real_path(arena, (const char *)getauxval(AT_EXECFN));

    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? text_copy(arena, path, (size_t)(slash - path)) : NULL;
}

/* Why the loader would not take the file at @p path, or NULL. */
static const char *shim_problem(struct arena *arena, const char *path)
{
    const char *problem = NULL;
    struct binary shim;

    if (strpbrk(path, " :$"))
        return "LD_PRELOAD cannot hold a path with a blank, a colon or a $; move visshim";
    /* `problem` may end with advice for `visshim inspect`, after a semicolon. Replace that. */
    if (elf_file_read(arena, path, BINARY_SYMBOLS, &shim, &problem) < 0)
        return text_format(arena, "%.*s; install visshim again", (int)strcspn(problem, ";"),
                           problem);
    if ((problem = program_obstacle(arena, path, &shim)))
        return text_join(arena, "it ", problem, "; install the right build");
    if (!shim.is_shim)
        return "it is some other library; install visshim again";
    if (path_is_mounted_with(path, ST_NOEXEC))
        return "its file system is mounted noexec; move visshim";
    return NULL;
}

const char *launch_find_shim(struct arena *arena, const char **problem)
{
    const char *home = own_directory(arena);

    if (!home) {
        *problem = "cannot find its own executable, and so the shim; mount /proc";
        return NULL;
    }
    FOR_EACH (directory, shim_directories) {
        const char *base = **directory == '/' ? "" : home;
        /* Only the directory is resolved: a nested run recognises the shim by its file name. */
        const char *found = real_path(arena, text_join(arena, base, "/", *directory));
        const char *path = found ? text_join(arena, found, "/", SHIM_FILE_NAME) : NULL;

        if (!path || access(path, F_OK) != 0)
            continue;

        const char *cause = shim_problem(arena, path);
        if (!cause)
            return path;
        *problem = text_format(arena, "cannot preload %s: %s", text_escape(arena, path), cause);
        return NULL;
    }
    *problem = text_format(arena,
                           "cannot preload " SHIM_FILE_NAME ": it is not in %s or, from there, in "
                           "%s; keep it with the executable when you copy that",
                           text_escape(arena, home), shim_directories[0]);
    return NULL;
}

void launch_check_command(struct arena *arena, const char *name, struct finding **findings)
{
    const char *path = program_find(arena, name);
    const char *problem;
    struct binary program;

    if (path && elf_file_read(arena, path, BINARY_HEADERS, &program, &problem) == 0 &&
        (problem = program_obstacle(arena, path, &program)))
        findings_add(
            arena, findings, FINDING_NOT_HOOKED,
            text_format(arena,
                        "the shim cannot enter %s, which %s; it gets the mask, but nothing "
                        "holds it to the allocation",
                        text_escape(arena, path), problem),
            "if it only starts another program, put visshim run after it");
}
