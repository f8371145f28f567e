/* Finding a program, and whether the loader will preload the shim into it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/elf_file.h"
#include "util/text.h"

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
    const struct binary own = binary_own();

    if (!binary_same_architecture(binary, &own))
        return text_format(arena, "is built for %s, not for %s", binary_architecture(arena, binary),
                           binary_architecture(arena, &own));
    if (binary->is_program && raises_privileges(path))
        return "is setuid or setgid, or has file capabilities";
    return binary->is_program && !binary->interpreter ? "is static" : NULL;
}
