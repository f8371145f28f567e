#include "cli/run/namespace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/file.h"
#include "util/text.h"

void path_list_add(struct arena *arena, struct path_list **list, const char *path)
{
    struct path_list *item = arena_alloc(arena, sizeof *item);

    if (item) {
        *item = (struct path_list){path, *list};
        *list = item;
    }
}

bool path_list_has(const struct path_list *list, const char *path)
{
    while (list && !text_equal(list->path, path))
        list = list->next;
    return list;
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

static bool sysctl_is(struct arena *arena, const char *name, const char *value)
{
    struct contents contents;

    return file_read(arena, text_join(arena, "/proc/sys/", name, ""), PATH_MAX, &contents) == 0 &&
           text_means(contents.bytes, value);
}

/* Why a user namespace would be denied, and what would allow it. */
static const char *likely_denial(struct arena *arena)
{
    if (sysctl_is(arena, "user/max_user_namespaces", "0"))
        return "The sysctl user.max_user_namespaces is 0; ask the administrator to raise it";
    if (sysctl_is(arena, "kernel/unprivileged_userns_clone", "0"))
        return "The sysctl kernel.unprivileged_userns_clone is 0; ask the administrator to set it "
               "to 1";
    if (sysctl_is(arena, "kernel/apparmor_restrict_unprivileged_userns", "1"))
        return "AppArmor allows user namespaces only to programs with a profile; install visshim's "
               ".deb, which has one, or see ISOLATION in visshim-run(1)";
    return "The usual cause is a container that forbids user namespaces; have them allowed";
}

const char *namespace_enter(struct arena *arena)
{
    /* Read first: AppArmor lets unshare() succeed, and the new namespace has its own sysctls. */
    const char *denial = likely_denial(arena);

    /* Slave and not private: what the machine mounts later, as an automounter does, must arrive. */
    if ((unshare(CLONE_NEWNS) == 0 || enter_as_user(arena)) &&
        mount("none", "/", NULL, MS_REC | MS_SLAVE, NULL) == 0)
        return NULL;
    return text_format(arena,
                       "this process may not make a mount namespace (%s). %s. Or give the job only "
                       "its own devices, with docker --device or Slurm's ConstrainDevices",
                       strerror(errno), denial);
}

static bool leads_to_hidden(const char *target, const struct path_list *hidden)
{
    const char *slash = strrchr(target, '/');

    for (; hidden; hidden = hidden->next)
        if (text_equal(strrchr(hidden->path, '/') + 1, slash ? slash + 1 : target))
            return true;
    return false;
}

static bool copy_link(const char *from, const char *to, const struct path_list *hidden)
{
    char target[PATH_MAX] = "";

    return readlink(from, target, sizeof target - 1) >= 0 &&
           (leads_to_hidden(target, hidden) || symlink(target, to) == 0);
}

/* chmod() overrides the umask, which we must leave as it is for the command. */
static bool make_directory(const char *path, const struct stat *model)
{
    return mkdir(path, 0) == 0 && chmod(path, model->st_mode & ALLPERMS) == 0;
}

/* Copies the entries of @p root + @p place, and queues its directories in @p pending. */
static const char *copy_entries(struct arena *arena, const char *root, const char *directory,
                                const char *place, const struct path_list *hidden,
                                struct path_list **pending)
{
    DIR *listing = opendir(text_join(arena, root, place, "/"));
    const char *problem = NULL;

    if (!listing)
        return failure(arena, "list", directory);
    for (const struct dirent *entry; !problem && (entry = readdir(listing));) {
        const char *name = text_join(arena, place, "/", entry->d_name);
        const char *from = text_join(arena, root, name, "");
        const char *to = text_join(arena, directory, name, "");
        struct stat status;

        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
            path_list_has(hidden, to))
            continue;

        bool copied = lstat(from, &status) == 0;
        if (copied && S_ISDIR(status.st_mode)) {
            copied = make_directory(to, &status);
            path_list_add(arena, pending, name);
        } else if (copied && S_ISLNK(status.st_mode)) {
            copied = copy_link(from, to, hidden);
        } else if (copied) {
            /* Only root may make a node, so the real one is bound over an empty file. */
            copied = mknod(to, S_IFREG, 0) == 0 && mount(from, to, NULL, MS_BIND, NULL) == 0;
        }
        if (!copied)
            problem = failure(arena, "keep", to);
    }
    closedir(listing);
    return problem;
}

const char *namespace_remove(struct arena *arena, const char *directory,
                             const struct path_list *hidden)
{
    /* The descriptor still leads to the real directory once the new one lies over it. */
    int real = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (real < 0)
        return failure(arena, "open", directory);

    const char *root = text_format(arena, "/proc/self/fd/%d", real);
    const char *problem = NULL;
    struct path_list *pending = NULL;

    if (mount("visshim", directory, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755") < 0)
        problem = failure(arena, "mount over", directory);
    path_list_add(arena, &pending, "");
    while (pending && !problem) {
        const char *place = pending->path;

        pending = pending->next;
        problem = copy_entries(arena, root, directory, place, hidden, &pending);
    }
    close(real);
    return problem;
}

const char *namespace_cover(struct arena *arena, const struct path_list *hidden)
{
    for (; hidden; hidden = hidden->next)
        if (mount("/dev/null", hidden->path, NULL, MS_BIND, NULL) < 0)
            return failure(arena, "mount over", hidden->path);
    return NULL;
}
