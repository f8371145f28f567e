#include "util/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/machine.h"
#include "util/scope.h"
#include "util/text.h"

enum {
    BUFFER_SIZE = 2 * PATH_MAX,
};

long kernel_open(long folder, const char *path, int flags, int mode)
{
    return kernel_call(SYS_openat, folder, path, flags | O_CLOEXEC, mode);
}

void kernel_close(long descriptor)
{
    if (descriptor >= 0)
        kernel_call(SYS_close, descriptor, 0, 0, 0);
}

char *line_search(struct arena *arena, const char *path,
                  bool (*matches)(const char *line, const void *wanted), const void *wanted)
{
    char *buffer = arena_alloc(arena, BUFFER_SIZE);
    long file = buffer ? kernel_open(AT_FDCWD, path, O_RDONLY, 0) : -1;
    char *found = NULL;
    size_t held = 0;
    long length;

    if (file < 0)
        return NULL;
    while (!found &&
           (length = kernel_call(SYS_read, file, buffer + held, BUFFER_SIZE - held, 0)) > 0) {
        char *line = buffer;
        char *end;

        held += (size_t)length;
        for (; !found && (end = memchr(line, '\n', held - (size_t)(line - buffer)));
             line = end + 1) {
            *end = '\0';
            if (matches(line, wanted))
                found = line;
        }
        held -= (size_t)(line - buffer);
        if (!found)
            memmove(buffer, line, held);
    }
    kernel_close(file);
    return found;
}

static bool starts_with(const char *line, const void *prefix)
{
    return text_after(line, prefix);
}

char *line_starting(struct arena *arena, const char *path, const char *prefix)
{
    return line_search(arena, path, starts_with, prefix);
}

/* The number that ends a line such as "NSpid:\t4711\t7", or -1 if there is no such line. */
static long last_number(const char *path, const char *key, int base)
{
    SCRATCH_ARENA(arena);
    const char *line = line_starting(&arena, path, key);
    const char *tab = line ? strrchr(line, '\t') : NULL;

    return tab ? strtol(tab, NULL, base) : -1;
}

bool kernel_has_filter(void)
{
    /* The program may install a filter at any time and on any thread, but can never remove one. */
    static _Atomic bool has_filter;

    if (has_filter)
        return true;

    long mode = last_number("/proc/thread-self/status", "Seccomp:", 10);
    if (mode > 0)
        has_filter = true;
    return mode != 0;
}

static long read_id(const char *key, long call)
{
    long id = kernel_has_filter() ? last_number("/proc/self/status", key, 10) : -1;

    return id >= 0 ? id : kernel_call(call, 0, 0, 0, 0);
}

int kernel_process_id(void)
{
    return (int)read_id("NStgid:", SYS_getpid);
}

unsigned kernel_user_id(void)
{
    return (unsigned)read_id("Uid:", SYS_geteuid);
}

static const char *host_name(struct arena *arena)
{
    const char *name =
        kernel_has_filter() ? line_starting(arena, "/proc/sys/kernel/hostname", "") : NULL;
    struct utsname system = {0};

    if (name)
        return name;
    kernel_call(SYS_uname, &system, 0, 0, 0);
    return text_duplicate(arena, system.nodename);
}

bool kernel_has_stderr(void)
{
    long flags = kernel_has_filter() ? last_number("/proc/self/fdinfo/2", "flags:", 8) : -1;

    if (flags >= 0)
        return !(flags & O_CLOEXEC);
    flags = kernel_call(SYS_fcntl, STDERR_FILENO, F_GETFD, 0, 0);
    return flags != -EBADF && flags != FD_CLOEXEC;
}

static bool has_node(const char *path)
{
    KEEP_ERRNO;
    return access(path, F_OK) == 0;
}

const struct machine this_machine = {.host_name = host_name, .has_node = has_node};
