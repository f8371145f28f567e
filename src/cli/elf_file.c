/* Reads ELF files from disk, and finds libraries and programs as the loader and execvp() do. */
#include "cli/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/command.h"
#include "core/plan/plan.h"
#include "probe/locate.h"

static int fail_with_errno(const char **problem)
{
    int error = errno;

    *problem = strerror(error);
    return -error;
}

int elf_file_read(struct arena *arena, const char *path, enum binary_depth depth,
                  struct binary *binary, const char **problem)
{
    struct stat status;

    /* Opening a device or a FIFO may block, or act on it. */
    if (stat(path, &status) < 0)
        return fail_with_errno(problem);
    if (!S_ISREG(status.st_mode)) {
        *problem = S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file";
        return -ENOEXEC;
    }

    size_t size = (size_t)status.st_size;
    if (size == 0)
        return binary_read(arena, NULL, 0, depth, binary, problem);

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_with_errno(problem);

    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    int result = bytes == MAP_FAILED ? fail_with_errno(problem)
                                     : binary_read(arena, bytes, size, depth, binary, problem);

    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    close(file);
    return result;
}

static uint32_t own_marks(const struct elf_file *library)
{
    uint32_t marks = vendors_marked_in(library->path ? library->path : library->name);

    if (library->binary.soname)
        marks |= vendors_marked_in(library->binary.soname);
    for (const char **name = library->binary.needed; name && *name; name++)
        marks |= vendors_marked_in(*name);
    return marks;
}

const struct vendor *elf_file_vendor(const struct elf_file *all, const struct elf_file *library,
                                     const struct interface *api, char *const *environment)
{
    struct evidence evidence = {
        .own = own_marks(library), .environment = environment, .machine = &this_machine};

    for (const struct elf_file *other = all; other; other = other->next)
        if (other != library)
            evidence.nearby |= vendors_marked_in(other->path ? other->path : other->name);
    return vendor_identify(api, &evidence, NULL);
}

struct library_search {
    struct arena *arena;
    struct locator locator;
    struct elf_file *file;
};

/* Reads @p library from @p path. Like the loader, it skips a file of another architecture. */
static bool try_path(const struct library_search *search, struct elf_file *library,
                     const char *path)
{
    struct binary binary = {0};
    const char *problem;

    if (!path || elf_file_read(search->arena, path, BINARY_CONSTANTS, &binary, &problem) < 0 ||
        binary.architecture != search->file->binary.architecture)
        return false;
    library->path = text_duplicate(search->arena, path);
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

static bool find_library(const struct library_search *search, struct elf_file *library)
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
    last->next = must_alloc(search->arena, 1, sizeof *last);
    *last->next = (struct elf_file){.name = name, .needer = needer};
    find_library(search, last->next);
}

void elf_file_add_needs(struct arena *arena, struct elf_file *file)
{
    struct library_search search = {.arena = arena, .locator = locator_make(arena), .file = file};

    for (const struct elf_file *needer = file; needer; needer = needer->next)
        for (const char **name = needer->binary.needed; name && *name; name++)
            add_need(&search, needer, *name);
}

static bool is_runnable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *program_find(struct arena *arena, const char *name)
{
    const char *rest = getenv("PATH");

    if (strchr(name, '/'))
        return is_runnable(name) ? name : NULL;
    if (!rest)
        rest = "/bin:/usr/bin";
    do {
        size_t length = strcspn(rest, ":");
        const char *path =
            text_join(arena, text_copy(arena, rest, length), length ? "/" : "", name);

        if (is_runnable(path))
            return path;
        rest += length;
    } while (*rest++);
    return NULL;
}

bool path_is_mounted_with(const char *path, unsigned long flag)
{
    struct statvfs mount;

    return statvfs(path, &mount) == 0 && (mount.f_flag & flag);
}

static bool raises_privileges(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return false;
    return (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) &&
             status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)) &&
           !path_is_mounted_with(path, ST_NOSUID);
}

const char *program_obstacle(struct arena *arena, const char *path, const struct binary *binary)
{
    if (binary->architecture != binary_own_architecture())
        return text_format(arena, "is built for %s, not for %s",
                           binary_architecture(arena, binary->architecture),
                           binary_architecture(arena, binary_own_architecture()));
    if (binary->is_program && raises_privileges(path))
        return "is setuid or setgid, or has file capabilities";
    return binary_is_static(binary) ? "is static" : NULL;
}
