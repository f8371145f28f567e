#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/kernel.h"
#include "util/machine.h"
#include "util/text.h"

static bool write_quietly(long descriptor, const char *line)
{
    const uint64_t raised_by_write = 1ULL << (SIGPIPE - 1) | 1ULL << (SIGXFSZ - 1);
    uint64_t blocked = 0;
    uint64_t pending = 0;
    long written;

    kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, &raised_by_write, &blocked, sizeof blocked);
    kernel_call(SYS_rt_sigpending, &pending, sizeof pending, 0, 0);
    do
        written = kernel_call(SYS_write, descriptor, line, strlen(line), 0);
    while (written == -EINTR);

    uint64_t ours = raised_by_write & ~pending;
    if (written == -EPIPE || written == -EFBIG)
        kernel_call(SYS_rt_sigtimedwait, &ours, NULL, &(struct timespec){0}, sizeof ours);
    kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
    return written >= 0;
}

static const char *host_name(struct arena *arena)
{
    char host[HOST_NAME_SIZE];

    this_machine.host_name(host);
    return text_copy(arena, host, strlen(host));
}

static const char *expand_path(struct arena *arena, const char *pattern)
{
    const char *path = "";
    const char *mark;

    while ((mark = strchr(pattern, '%')) && mark[1]) {
        const char *value = text_copy(arena, mark, mark[1] == '%' ? 1 : 2);

        if (mark[1] == 'p')
            value = text_format(arena, "%d", getpid());
        else if (mark[1] == 'h')
            value = host_name(arena);
        path = text_join(arena, path, text_copy(arena, pattern, (size_t)(mark - pattern)), value);
        pattern = mark + 2;
    }
    return text_join(arena, path, pattern, "");
}

/* The file is not kept open: a program may close, count or reuse every descriptor. */
static bool append_to(const char *path, const char *line)
{
    long descriptor =
        kernel_call(SYS_openat, AT_FDCWD, path,
                    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);

    if (descriptor < 0)
        return false;

    bool written = write_quietly(descriptor, line);
    kernel_call(SYS_close, descriptor, 0, 0, 0);
    return written;
}

static const char *make_line(struct arena *arena, const char *label, const char *text)
{
    return text_format(arena, "visshim[%s:%d] %s: %s\n", text_escape(arena, host_name(arena)),
                       getpid(), label, text);
}

bool log_to_file(struct arena *arena, const char *pattern, const char *label, const char *text)
{
    return pattern && append_to(expand_path(arena, pattern), make_line(arena, label, text));
}

void log_to_stderr(struct arena *arena, const char *label, const char *text)
{
    write_quietly(STDERR_FILENO, make_line(arena, label, text));
}
