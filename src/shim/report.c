#include "shim/report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/finding_calls.h"
#include "shim/environ.h"
#include "shim/export.h"
#include "shim/kernel.h"
#include "shim/process.h"
#include "util/machine.h"

struct record {
    struct finding finding;
    struct record *_Atomic next;
};

static struct record *_Atomic records;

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

static const char *expand_path(struct arena *arena, const char *pattern, const char *host)
{
    const char *path = "";
    const char *mark;

    while ((mark = strchr(pattern, '%')) && mark[1]) {
        const char *value = text_copy(arena, mark, mark[1] == '%' ? 1 : 2);

        if (mark[1] == 'p')
            value = text_format(arena, "%d", getpid());
        else if (mark[1] == 'h')
            value = host;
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

static void write_line(struct arena *arena, const struct settings *settings, const char *label,
                       const char *text)
{
    char host[HOST_NAME_SIZE];

    this_machine.host_name(host);

    const char *line = text_format(arena, "visshim[%s:%d] %s: %s\n", text_escape(arena, host),
                                   getpid(), label, text);
    if (settings->log_file && append_to(expand_path(arena, settings->log_file, host), line))
        return;
    if (!process.lacks_stderr)
        write_quietly(STDERR_FILENO, line);
}

static bool is_same(const struct finding *one, const struct finding *other)
{
    return one->code == other->code && text_equal(one->message, other->message);
}

/* Keeps a copy in @p arena. Returns false if the finding is on record already. */
static bool record(struct arena *arena, const struct finding *finding)
{
    struct record *_Atomic *link = &records;
    struct record *fresh = NULL;

    for (;;) {
        struct record *next = *link;

        if (next && is_same(&next->finding, finding))
            return false;
        if (next) {
            link = &next->next;
            continue;
        }
        if (!fresh && !(fresh = arena_alloc(arena, sizeof *fresh)))
            return false;
        fresh->finding = (struct finding){
            .code = finding->code,
            .message = text_join(arena, finding->message, "", ""),
            .fix = text_join(arena, finding->fix, "", ""),
        };
        if (atomic_compare_exchange_strong(link, &next, fresh))
            return true;
    }
}

void report_findings(const struct settings *settings, const struct finding *findings)
{
    int saved_errno = errno;
    struct arena arena = {0};
    bool keep = false;

    for (const struct finding *finding = findings; finding; finding = finding->next) {
        if (!record(&arena, finding))
            continue;
        keep = true;
        if (settings->log != LOG_QUIET || finding->refuses)
            write_line(&arena, settings, finding_name(finding->code),
                       text_join(&arena, finding->message, "; ", finding->fix));
    }
    if (!keep)
        arena_release(&arena);
    errno = saved_errno;
}

void report_not_hooked(const char *path, const char *cause)
{
    int saved_errno = errno;
    struct arena arena = {0};
    struct finding *findings = NULL;
    struct settings settings = settings_read(&arena, environ_copy(&arena), NULL);

    finding_not_hooked(&arena, &findings, path, cause);
    if (settings.mode != MODE_OFF)
        report_findings(&settings, findings);
    arena_release(&arena);
    errno = saved_errno;
}

void report_log(const struct settings *settings, enum log_level level, const char *format, ...)
{
    if (settings->log < level || settings->mode == MODE_OFF)
        return;

    int saved_errno = errno;
    struct arena arena = {0};
    va_list arguments;

    va_start(arguments, format);
    write_line(&arena, settings, level == LOG_DEBUG ? "debug" : "info",
               text_vformat(&arena, format, arguments));
    va_end(arguments);
    arena_release(&arena);
    errno = saved_errno;
}

int report_finding_at(int index, const char **code, const char **message, const char **fix)
{
    const struct record *found = index < 0 ? NULL : records;

    while (found && index--)
        found = found->next;
    if (!found)
        return -ENOENT;
    *code = finding_name(found->finding.code);
    *message = found->finding.message;
    *fix = found->finding.fix;
    return 0;
}

EXPORT __typeof__(report_finding_at) visshim_preload_finding
    __attribute__((alias("report_finding_at")));
