/*
 * O_NOFOLLOW guards only the last part of a path, and would refuse /dev/stderr. So the path is
 * walked one part at a time, and each link is judged by its owner.
 */
#include "util/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "util/kernel.h"
#include "util/text.h"

enum {
    LINK_LIMIT = 40,
    PROC_MAGIC = 0x9fa0,
    APPENDING = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
};

struct walk {
    struct arena *arena;
    long folder;
    const char *rest;
    int links;
    bool is_shared; /* It has passed a folder that others can write to. */
};

static long open_place(long folder, const char *name, int flags)
{
    return kernel_call(SYS_openat, folder, name, O_PATH | O_CLOEXEC | flags, 0);
}

static void close_place(long place)
{
    if (place >= 0)
        kernel_call(SYS_close, place, 0, 0, 0);
}

static struct stat status_of(long place)
{
    struct stat status = {0};

    if (place >= 0)
        fstat((int)place, &status);
    return status;
}

static void enter(struct walk *walk, long folder)
{
    close_place(walk->folder);
    walk->folder = folder;
    if (status_of(folder).st_mode & (S_IWGRP | S_IWOTH))
        walk->is_shared = true;
}

static void fail(struct walk *walk, long error)
{
    close_place(walk->folder);
    walk->folder = error;
}

/*
 * Our own links and root's are safe. In a user namespace, root's appear to belong to nobody, so an
 * ordinary user also follows any link that is not below a shared folder.
 */
static bool may_follow(const struct walk *walk, uid_t owner)
{
    uid_t user = kernel_user_id();

    return owner == user || owner == 0 || (!walk->is_shared && user != 0);
}

static void follow(struct walk *walk, long link)
{
    char *target = arena_alloc(walk->arena, PATH_MAX + 1);

    if (!may_follow(walk, status_of(link).st_uid))
        fail(walk, -EACCES);
    else if (!target || ++walk->links > LINK_LIMIT ||
             kernel_call(SYS_readlinkat, link, "", target, PATH_MAX) <= 0)
        fail(walk, -ELOOP);
    else
        walk->rest = text_join(walk->arena, target, walk->rest, "");
    if (walk->folder >= 0 && *walk->rest == '/')
        enter(walk, open_place(AT_FDCWD, "/", 0));
}

/* The links in /proc are the kernel's, and their text need not be a path. */
static int link_flag(long folder, const char *name)
{
    struct statfs system = {0};
    long place = open_place(folder, name, O_NOFOLLOW);
    bool is_link = S_ISLNK(status_of(place).st_mode);

    close_place(place);
    if (is_link)
        kernel_call(SYS_fstatfs, folder, &system, 0, 0);
    return system.f_type == PROC_MAGIC ? 0 : O_NOFOLLOW;
}

static long open_last(const struct walk *walk, const char *name, int flags)
{
    /* fs.protected_regular refuses O_CREAT on another user's file, though it may be written. */
    long file = kernel_call(SYS_openat, walk->folder, name, APPENDING | flags, 0);

    if (file == -ENOENT)
        file = kernel_call(SYS_openat, walk->folder, name, APPENDING | flags | O_CREAT, 0666);
    /* Another user could have made a hard link to one of our files, and it would not show who. */
    if (file < 0 || !walk->is_shared || status_of(file).st_nlink <= 1)
        return file;
    close_place(file);
    return -EACCES;
}

long log_file_open(struct arena *arena, const char *path)
{
    struct walk walk = {.arena = arena, .folder = -1, .rest = path};

    enter(&walk, open_place(AT_FDCWD, *path == '/' ? "/" : ".", 0));
    while (walk.folder >= 0) {
        while (*walk.rest == '/')
            walk.rest++;

        const char *slash = strchr(walk.rest, '/');
        const char *name =
            slash ? text_copy(arena, walk.rest, (size_t)(slash - walk.rest)) : walk.rest;
        int flags = link_flag(walk.folder, name);
        long file = slash ? -ELOOP : open_last(&walk, name, flags);

        if (file != -ELOOP || arena->failed) {
            close_place(walk.folder);
            return file;
        }
        walk.rest = slash ? slash : "";

        /* Only O_DIRECTORY sets off an automount. */
        long next = open_place(walk.folder, name, flags | O_DIRECTORY);
        if (next >= 0) {
            enter(&walk, next);
            continue;
        }
        next = open_place(walk.folder, name, flags);
        if (next >= 0 && S_ISLNK(status_of(next).st_mode))
            follow(&walk, next);
        else
            fail(&walk, next < 0 ? next : -ENOTDIR);
        close_place(next);
    }
    return walk.folder;
}

bool log_file_lacks_newline(struct arena *arena, long file)
{
    struct stat status = status_of(file);
    char last = '\n';

    if (!S_ISREG(status.st_mode) || !status.st_size)
        return false;

    const char *path = text_format(arena, "/proc/self/fd/%ld", file);
    long reader = kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0);
    if (reader >= 0)
        kernel_call(SYS_pread64, reader, &last, 1, status.st_size - 1);
    close_place(reader);
    return last != '\n';
}
