#include "shim/report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/bind/finding_calls.h"
#include "shim/export.h"
#include "shim/report/publish.h"
#include "shim/runtime/environ.h"
#include "util/kernel.h"
#include "util/log.h"

struct told {
    struct finding finding;
    struct told *_Atomic next;
};

static struct told *_Atomic all_told;

static _Atomic bool lacks_stderr;

/* A program that started with no descriptor 2 may have opened one of its own files there. */
void report_check_stderr(void)
{
    long flags = kernel_call(SYS_fcntl, STDERR_FILENO, F_GETFD, 0, 0);

    if (flags == -EBADF || flags == FD_CLOEXEC)
        lacks_stderr = true;
}

static void write_line(struct arena *arena, const struct settings *settings, struct log_entry entry)
{
    if (log_to_file(arena, &settings->logger, &entry))
        return;
    report_check_stderr();
    if (!lacks_stderr)
        log_to_stderr(arena, &settings->logger, &entry);
}

static bool is_same(const struct finding *one, const struct finding *other)
{
    return one->code == other->code && text_equal(one->message, other->message);
}

/* Keeps a copy in @p arena. Returns false if the finding has been told already. */
static bool remember(struct arena *arena, const struct finding *finding)
{
    struct told *_Atomic *link = &all_told;
    struct told *fresh = NULL;

    for (;;) {
        struct told *next = *link;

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
            .refuses = finding->refuses,
        };
        if (atomic_compare_exchange_strong(link, &next, fresh)) {
            publish_finding(&fresh->finding);
            return true;
        }
    }
}

void report_findings(const struct settings *settings, const struct finding *findings)
{
    int saved_errno = errno;
    struct arena arena = {0};
    bool keep = false;

    for (const struct finding *finding = findings; finding; finding = finding->next) {
        if (!remember(&arena, finding))
            continue;
        keep = true;
        if (settings->log != LOG_QUIET || finding->refuses)
            write_line(
                &arena, settings,
                (struct log_entry){finding_name(finding->code), finding->message, finding->fix});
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
    write_line(&arena, settings,
               (struct log_entry){level == LOG_DEBUG ? "debug" : "info",
                                  text_vformat(&arena, format, arguments), NULL});
    va_end(arguments);
    arena_release(&arena);
    errno = saved_errno;
}

int report_finding_at(int index, const char **code, const char **message, const char **fix)
{
    const struct told *found = index < 0 ? NULL : all_told;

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
