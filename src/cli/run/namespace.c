/* A mount namespace for this process, in which some device nodes are gone. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/run/run.h"

enum {
    OPEN_DIRECTORY_LIMIT = 8,
};

/* The state of copy_entry(). It is global because nftw() passes no argument to its callback. */
static struct {
    struct arena *arena;
    const char *from;
    const char *to;
    const char *const *hidden;
    const char *problem;
} copying;

bool paths_include(const char *const *paths, const char *path)
{
    while (*paths && !text_equal(*paths, path))
        paths++;
    return *paths;
}

static const char *failure(struct arena *arena, const char *action, const char *path)
{
    const char *cause = strerror(errno);

    return text_format(arena, "cannot %s %s: %s", action, text_escape(arena, path), cause);
}

static bool write_setting(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write(file, text, strlen(text)) >= 0;
    int error = errno;

    if (file >= 0)
        close(file);
    errno = error;
    return written;
}

static bool enter_as_user(struct arena *arena)
{
    const char *user = text_format(arena, "%1$u %1$u 1", (unsigned)geteuid());
    const char *group = text_format(arena, "%1$u %1$u 1", (unsigned)getegid());

    /* The process keeps its other groups, so the one that owns the nodes still opens them. */
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

/* Why a user namespace would be denied, and what would allow it. */
static const char *likely_denial(struct arena *arena)
{
    if (text_equal_loosely(file_text(arena, "/proc/sys/user/max_user_namespaces"), "0"))
        return "The sysctl user.max_user_namespaces is 0; ask the administrator to raise it";
    if (text_equal_loosely(file_text(arena, "/proc/sys/kernel/unprivileged_userns_clone"), "0"))
        return "The sysctl kernel.unprivileged_userns_clone is 0; ask the administrator to set it "
               "to 1";
    if (text_equal_loosely(
            file_text(arena, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"), "1"))
        return "AppArmor allows user namespaces only to programs with a profile; install visshim's "
               ".deb, which has one, or see ISOLATION in visshim-run(1)";
    return "The usual cause is a container that forbids user namespaces; have them allowed";
}

/* Enters a mount namespace whose mounts the host does not see. Returns NULL, or an error text. */
static const char *enter_namespace(struct arena *arena)
{
    /* Read first: AppArmor lets unshare() succeed, and the new namespace has its own sysctls. */
    const char *denial = likely_denial(arena);

    /* MS_SLAVE, not MS_PRIVATE: the host's later mounts, as by an automounter, must arrive. */
    if ((unshare(CLONE_NEWNS) == 0 || enter_as_user(arena)) &&
        mount("none", "/", NULL, MS_REC | MS_SLAVE, NULL) == 0)
        return NULL;
    return text_format(arena,
                       "this process may not make a mount namespace (%s). %s. Or give the job only "
                       "its own devices, with docker --device or Slurm's ConstrainDevices",
                       strerror(errno), denial);
}

/* Copies a symbolic link, unless it points to a hidden node. Returns false on an error. */
static bool copy_link(const char *from, const char *to)
{
    char target[PATH_MAX] = "";

    if (readlink(from, target, sizeof target - 1) < 0)
        return false;
    for (const char *const *hidden = copying.hidden; *hidden; hidden++)
        if (text_equal(basename(*hidden), basename(target)))
            return true;
    return symlink(target, to) == 0;
}

static int copy_entry(const char *from, const struct stat *status, int kind, struct FTW *place)
{
    const char *to = text_join(copying.arena, copying.to, from + strlen(copying.from), "");
    bool is_copied;

    /* musl and glibc give FTW_* different values, so we use st_mode instead. */
    (void)kind;
    if (place->level == 0 || paths_include(copying.hidden, to))
        return 0;
    if (S_ISLNK(status->st_mode))
        is_copied = copy_link(from, to);
    else if (S_ISDIR(status->st_mode))
        /* chmod() overrides the umask, which we must leave as it is for the command. */
        is_copied = access(from, R_OK | X_OK) == 0 && mkdir(to, 0) == 0 &&
                    chmod(to, status->st_mode & ALLPERMS) == 0;
    else
        /* Only root may create a device node, so bind-mount the real one over an empty file. */
        is_copied = mknod(to, S_IFREG, 0) == 0 && mount(from, to, NULL, MS_BIND, NULL) == 0;
    if (!is_copied)
        copying.problem = failure(copying.arena, "keep", to);
    return !is_copied;
}

/* Replaces @p directory with a copy that lacks the @p hidden nodes and the links to them. */
static const char *remove_nodes(struct arena *arena, const char *directory,
                                const char *const *hidden)
{
    /* This descriptor still reaches the real directory after the tmpfs is mounted over it. */
    int real = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (real < 0)
        return failure(arena, "open", directory);

    copying.arena = arena;
    copying.from = text_format(arena, "/proc/self/fd/%d/.", real);
    copying.to = directory;
    copying.hidden = hidden;
    if (mount("visshim", directory, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755") < 0)
        return failure(arena, "mount over", directory);
    if (access(copying.from, R_OK | X_OK) < 0 ||
        nftw(copying.from, copy_entry, OPEN_DIRECTORY_LIMIT, FTW_PHYS) < 0)
        return failure(arena, "list", directory);
    close(real);
    return copying.problem;
}

const char *namespace_hide(struct arena *arena, const struct node_map *map,
                           const char *const *hidden)
{
    const char *problem = enter_namespace(arena);

    if (problem)
        return problem;
    if (map->is_drm)
        return remove_nodes(arena, map->directory, hidden);
    for (; *hidden; hidden++)
        if (mount("/dev/null", *hidden, NULL, MS_BIND, NULL) < 0)
            return failure(arena, "mount over", *hidden);
    return NULL;
}
