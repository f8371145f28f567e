#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#include "util/kernel.h"
#include "util/machine.h"
#include "util/text.h"

enum {
    LINK_LIMIT = 40,
    PROC_MAGIC = 0x9fa0,
    APPENDING = O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK,
};

struct path_walk {
    struct arena *arena;
    long folder;
    const char *rest;
    int links;
    bool is_shared; /* The path so far has a folder that other users can write to. */
};

static long open_path(long folder, const char *name, int flags)
{
    return kernel_open(folder, name, O_PATH | flags, 0);
}

static struct stat status_of(long place)
{
    struct stat status = {0};

    if (place >= 0)
        fstat((int)place, &status);
    return status;
}

/* Makes @p folder, a descriptor, the walk's current folder. A negative errno ends the walk. */
static void enter_folder(struct path_walk *walk, long folder)
{
    kernel_close(walk->folder);
    walk->folder = folder;
    if (status_of(folder).st_mode & (S_IWGRP | S_IWOTH))
        walk->is_shared = true;
}

/*
 * A symbolic link is safe if this user or root owns it. In a user namespace, root's links appear to
 * belong to `nobody`, so a user other than root also follows any link outside shared folders.
 */
static bool may_follow(const struct path_walk *walk, uid_t owner)
{
    uid_t user = kernel_user_id();

    return owner == user || owner == 0 || (!walk->is_shared && user != 0);
}

static void follow_link(struct path_walk *walk, long link)
{
    char *target = arena_alloc(walk->arena, PATH_MAX + 1);

    if (!may_follow(walk, status_of(link).st_uid))
        enter_folder(walk, -EACCES);
    else if (!target || ++walk->links > LINK_LIMIT ||
             kernel_call(SYS_readlinkat, link, "", target, PATH_MAX) <= 0)
        enter_folder(walk, -ELOOP);
    else
        walk->rest = text_join(walk->arena, target, walk->rest, "");
    if (walk->folder >= 0 && *walk->rest == '/')
        enter_folder(walk, open_path(AT_FDCWD, "/", 0));
}

/* O_NOFOLLOW, or 0 for a link in /proc: the kernel makes those, and they need not hold a path. */
static int nofollow_flag(long folder, const char *name)
{
    struct statfs system = {0};
    long place = open_path(folder, name, O_NOFOLLOW);
    bool is_link = S_ISLNK(status_of(place).st_mode);

    kernel_close(place);
    if (is_link)
        kernel_call(SYS_fstatfs, folder, &system, 0, 0);
    return system.f_type == PROC_MAGIC ? 0 : O_NOFOLLOW;
}

static long open_last(const struct path_walk *walk, const char *name, int flags)
{
    /* Try without O_CREAT first: fs.protected_regular refuses it on another user's file. */
    long file = kernel_open(walk->folder, name, APPENDING | flags, 0);

    if (file == -ENOENT)
        file = kernel_open(walk->folder, name, APPENDING | flags | O_CREAT, 0666);
    /*
     * In a shared folder, refuse a file with several hard links. Another user may have linked one
     * of our files there, and a hard link does not show who made it.
     */
    if (file < 0 || !walk->is_shared || status_of(file).st_nlink <= 1)
        return file;
    kernel_close(file);
    return -EACCES;
}

/*
 * Opens or creates @p path for appending. Returns the descriptor; -EACCES if the path leads through
 * a link that another user could have made; or another errno. O_NOFOLLOW guards only the last part
 * of a path, and would refuse /dev/stderr. So this walks the parts, and judges a link by its owner.
 */
static long open_log(struct arena *arena, const char *path)
{
    struct path_walk walk = {.arena = arena, .folder = -1, .rest = path};

    enter_folder(&walk, open_path(AT_FDCWD, *path == '/' ? "/" : ".", 0));
    while (walk.folder >= 0) {
        while (*walk.rest == '/')
            walk.rest++;

        const char *slash = strchr(walk.rest, '/');
        const char *name =
            slash ? text_copy(arena, walk.rest, (size_t)(slash - walk.rest)) : walk.rest;
        int flags = nofollow_flag(walk.folder, name);
        long file = slash ? -ELOOP : open_last(&walk, name, flags);

        if (file != -ELOOP || arena->failed) {
            kernel_close(walk.folder);
            return file;
        }
        walk.rest = slash ? slash : "";

        /* Try O_DIRECTORY first: an O_PATH open triggers an automount only with that flag. */
        long next = open_path(walk.folder, name, flags | O_DIRECTORY);
        if (next >= 0) {
            enter_folder(&walk, next);
            continue;
        }
        next = open_path(walk.folder, name, flags);
        if (next >= 0 && S_ISLNK(status_of(next).st_mode))
            follow_link(&walk, next);
        else
            enter_folder(&walk, next < 0 ? next : -ENOTDIR);
        kernel_close(next);
    }
    return walk.folder;
}

static bool lacks_newline(struct arena *arena, long file)
{
    struct stat status = status_of(file);
    char last = '\n';

    if (!S_ISREG(status.st_mode) || !status.st_size)
        return false;

    const char *path = text_format(arena, "/proc/self/fd/%ld", file);
    long reader = kernel_open(AT_FDCWD, path, O_RDONLY, 0);
    if (reader >= 0)
        kernel_call(SYS_pread64, reader, &last, 1, status.st_size - 1);
    kernel_close(reader);
    return last != '\n';
}

/* Writes all of @p line, or returns false. The program gets no SIGPIPE or SIGXFSZ from it. */
static bool write_without_signal(long descriptor, const char *line)
{
    const uint64_t raised_by_write = 1ULL << (SIGPIPE - 1) | 1ULL << (SIGXFSZ - 1);
    uint64_t blocked = 0;
    uint64_t pending = 0;
    long written = 1;

    kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, &raised_by_write, &blocked, sizeof blocked);
    if (blocked & raised_by_write)
        kernel_call(SYS_rt_sigpending, &pending, sizeof pending, 0, 0);
    while (*line && (written > 0 || written == -EINTR)) {
        written = kernel_call(SYS_write, descriptor, line, strlen(line), 0);
        if (written > 0)
            line += written;
    }

    /* Discard the signal that the write raised, but not one that was pending before. */
    uint64_t ours = raised_by_write & ~pending;
    if (written == -EPIPE || written == -EFBIG)
        kernel_call(SYS_rt_sigtimedwait, &ours, NULL, &(struct timespec){0}, sizeof ours);
    kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
    return !*line;
}

static bool has_uid(const char *line, const void *uid)
{
    const char *password = strchr(line, ':');
    const char *rest = password ? strchr(password + 1, ':') : NULL;

    return rest && text_after(rest, uid);
}

/* This reads /etc/passwd itself, because getpwuid() would call malloc() and load libraries. */
static const char *user_name(struct arena *arena, const struct logger *logger)
{
    const char *uid = text_format(arena, "%u", kernel_user_id());
    const char *line = line_search(arena, "/etc/passwd", has_uid, text_join(arena, ":", uid, ":"));

    if (line)
        return text_copy(arena, line, (size_t)(strchr(line, ':') - line));
    return logger->login ? logger->login : uid;
}

/* Replaces "/", control characters and a leading "." by "_", so that %j cannot leave the folder. */
static const char *as_file_name(struct arena *arena, const char *value)
{
    char *name = (char *)text_duplicate(arena, value);

    for (char *c = name; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ' || (c == name && *c == '.'))
            *c = '_';
    return name;
}

static const char *expand_specifier(struct arena *arena, const struct logger *logger,
                                    const char *specifier)
{
    switch (specifier[1]) {
    case 'p':
        return text_format(arena, "%d", kernel_process_id());
    case 'h':
        return this_machine.host_name(arena);
    case 'j':
        return logger->job ? logger->job : "none";
    case 'u':
        return user_name(arena, logger);
    default:
        return NULL;
    }
}

static const char *expand_path(struct arena *arena, const struct logger *logger)
{
    const char *pattern = logger->file;
    const char *path = "";
    const char *specifier;

    while ((specifier = strchr(pattern, '%')) && specifier[1]) {
        const char *value = expand_specifier(arena, logger, specifier);

        value = value ? as_file_name(arena, value)
                      : text_copy(arena, specifier, specifier[1] == '%' ? 1 : 2);
        path =
            text_join(arena, path, text_copy(arena, pattern, (size_t)(specifier - pattern)), value);
        pattern = specifier + 2;
    }
    return text_join(arena, path, pattern, "");
}

static int days_in(int year, int month)
{
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2;
}

/* This avoids gmtime_r(), which takes a lock and may load the time zone. */
const char *log_time(struct arena *arena, long seconds, long nanoseconds)
{
    long day = seconds / 86400;
    int year = 1970;
    int month = 1;

    while (day >= days_in(year, month)) {
        day -= days_in(year, month);
        year += month / 12;
        month = month % 12 + 1;
    }
    return text_format(arena, "%d-%02d-%02ldT%02ld:%02ld:%02ld.%03ldZ", year, month, day + 1,
                       seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, nanoseconds / 1000000);
}

/* @p text as a JSON string. Text that is not printable ASCII goes through text_escape() first. */
static const char *json_value(struct arena *arena, const char *text)
{
    if (!text)
        return "null";
    for (const char *c = text; *c; c++) {
        if (!is_printable(*c)) {
            text = text_escape(arena, text);
            break;
        }
    }

    char *value = arena_alloc(arena, 2 * strlen(text) + sizeof "\"\"");
    char *end = value;
    if (!value)
        return "null";
    *end++ = '"';
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *end++ = '\\';
        *end++ = *text;
    }
    *end = '"';
    return value;
}

static const char *make_json(struct arena *arena, const struct logger *logger,
                             const struct log_entry *entry)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_REALTIME, &now);
    return text_format(
        arena,
        "{\"time\": \"%s\", \"host\": %s, \"pid\": %d, \"user\": %s, \"job\": %s, \"program\": %s, "
        "\"vendor\": %s, \"code\": \"%s\", \"message\": %s, \"fix\": %s}\n",
        log_time(arena, now.tv_sec, now.tv_nsec), json_value(arena, this_machine.host_name(arena)),
        kernel_process_id(), json_value(arena, user_name(arena, logger)),
        json_value(arena, logger->job),
        json_value(arena, line_starting(arena, "/proc/self/comm", "")),
        json_value(arena, logger->vendor), entry->code, json_value(arena, entry->message),
        json_value(arena, entry->fix));
}

static const char *make_line(struct arena *arena, const struct logger *logger,
                             const struct log_entry *entry)
{
    if (logger->is_json)
        return make_json(arena, logger, entry);
    return text_format(arena, "visshim[%s:%d] %s: %s%s%s\n",
                       text_escape(arena, this_machine.host_name(arena)), kernel_process_id(),
                       entry->code, entry->message, entry->fix ? "; " : "",
                       entry->fix ? entry->fix : "");
}

/* The file is opened for each line, because a program may close, count or reuse any descriptor. */
bool log_to_file(struct arena *arena, const struct logger *logger, const struct log_entry *entry)
{
    if (!logger->file)
        return false;

    const char *line = make_line(arena, logger, entry);
    long descriptor = open_log(arena, expand_path(arena, logger));
    if (descriptor < 0)
        return false;

    /* A full disk may have cut the previous line short, and this one must still parse. */
    if (lacks_newline(arena, descriptor))
        line = text_join(arena, "\n", line, "");

    bool written = write_without_signal(descriptor, line);
    kernel_close(descriptor);
    return written;
}

void log_to_stderr(struct arena *arena, const struct logger *logger, const struct log_entry *entry)
{
    write_without_signal(STDERR_FILENO, make_line(arena, logger, entry));
}
