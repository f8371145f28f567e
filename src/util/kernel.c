#include "util/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/line_search.h"
#include "util/text.h"

/* The number that ends a line such as "NSpid:\t4711\t7", or -1 if there is no such line. */
static long last_number(const char *path, const char *key, int base)
{
    struct arena arena = {0};
    const char *line = line_starting(&arena, path, key);
    const char *tab = line ? strrchr(line, '\t') : NULL;
    long number = tab ? strtol(tab, NULL, base) : -1;

    arena_release(&arena);
    return number;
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

static long ask_id(const char *key, long call)
{
    long id = kernel_has_filter() ? last_number("/proc/self/status", key, 10) : -1;

    return id >= 0 ? id : kernel_call(call, 0, 0, 0, 0);
}

int kernel_process_id(void)
{
    return (int)ask_id("NStgid:", SYS_getpid);
}

unsigned kernel_user_id(void)
{
    return (unsigned)ask_id("Uid:", SYS_geteuid);
}

const char *kernel_host_name(struct arena *arena)
{
    const char *name =
        kernel_has_filter() ? line_starting(arena, "/proc/sys/kernel/hostname", "") : NULL;
    struct utsname system = {0};

    if (name)
        return name;
    kernel_call(SYS_uname, &system, 0, 0, 0);
    return text_join(arena, system.nodename, "", "");
}

bool kernel_has_stderr(void)
{
    long flags = kernel_has_filter() ? last_number("/proc/self/fdinfo/2", "flags:", 8) : -1;

    if (flags >= 0)
        return !(flags & O_CLOEXEC);
    flags = kernel_call(SYS_fcntl, STDERR_FILENO, F_GETFD, 0, 0);
    return flags != -EBADF && flags != FD_CLOEXEC;
}
