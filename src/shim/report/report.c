#include "shim/report/report.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/kernel.h"

struct arena lasting;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned lock_depth;
static _Atomic bool lacks_stderr;

void environ_lock(void)
{
    if (lock_depth++ == 0)
        pthread_mutex_lock(&mutex);
}

void environ_unlock(void)
{
    if (lock_depth == 1)
        pthread_mutex_unlock(&mutex);
    lock_depth--;
}

void lock_note_fork(void)
{
    if (!lock_depth)
        mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/*
 * A program that started with no descriptor 2 may have opened one of its own files there. The
 * loader has called fstat() already, so a seccomp filter allows it.
 */
void report_check_stderr(void)
{
    struct stat status;

    if (fstat(STDERR_FILENO, &status) != 0 && errno == EBADF)
        lacks_stderr = true;
}

static void write_line(const struct settings *settings, struct log_entry entry)
{
    KEEP_ERRNO;
    SCRATCH_ARENA(arena);

    if (!log_to_file(&arena, &settings->logger, &entry)) {
        if (!kernel_has_stderr())
            lacks_stderr = true;
        if (!lacks_stderr)
            log_to_stderr(&arena, &settings->logger, &entry);
    }
}

/* Adds a copy of @p finding to the record, and returns the copy; NULL if it is there already. */
static const struct record_finding *record_if_new(const struct finding *finding)
{
    const char *code = finding_name(finding->code);
    struct record_finding *fresh = NULL;
    struct record_finding **link = &process_record.findings;

    HOLD_LOCK;
    while (*link &&
           !(text_equal((*link)->code, code) && text_equal((*link)->message, finding->message)))
        link = &(*link)->next;
    if (!*link && (fresh = arena_alloc(&lasting, sizeof *fresh))) {
        *fresh = (struct record_finding){
            .code = code,
            .message = text_duplicate(&lasting, finding->message),
            .fix = text_duplicate(&lasting, fix_text(&lasting, &finding->fix)),
            .refuses = finding->refuses,
        };
        *link = fresh;
        record_file_write();
    }
    return fresh;
}

void report_findings(const struct settings *settings, const struct finding *findings)
{
    for (const struct finding *finding = findings; finding; finding = finding->next) {
        const struct record_finding *kept = record_if_new(finding);

        if (kept && (settings->log != LOG_QUIET || kept->refuses))
            write_line(settings, (struct log_entry){kept->code, kept->message, kept->fix});
    }
}

void report_not_hooked(const char *path, const char *cause)
{
    SCRATCH_ARENA(arena);
    struct finding *findings = NULL;

    findings_add(&arena, &findings, FINDING_NOT_HOOKED,
                 text_format(&arena,
                             "visshim cannot watch the calls to %s (%s). So it cannot check the "
                             "mask, keep the job on its devices, or keep a thread on its device",
                             text_escape(&arena, path), cause),
                 "run `visshim inspect` on it and on the program");

    HOLD_LOCK;
    struct settings settings = settings_read(&arena, environ, NULL);
    if (settings.mode != MODE_OFF)
        report_findings(&settings, findings);
}

void report_log(const struct settings *settings, enum log_level level, const char *format, ...)
{
    if (settings->log < level || settings->mode == MODE_OFF)
        return;

    SCRATCH_ARENA(arena);
    va_list arguments;

    va_start(arguments, format);
    write_line(settings, (struct log_entry){level == LOG_DEBUG ? "debug" : "info",
                                            text_vformat(&arena, format, arguments), NULL});
    va_end(arguments);
}

int report_finding_at(int index, const char **code, const char **message, const char **fix)
{
    HOLD_LOCK;
    const struct record_finding *found = index < 0 ? NULL : process_record.findings;

    while (found && index--)
        found = found->next;
    if (!found)
        return -ENOENT;
    *code = found->code;
    *message = found->message;
    *fix = found->fix;
    return 0;
}

EXPORT __typeof__(report_finding_at) visshim_preload_finding
    __attribute__((alias("report_finding_at")));
