/* What leaves the shim: findings, log lines, and the process's record. */
#pragma once

#include "core/record/record.h"
#include "util/scope.h"
#include "util/text.h"

/** Marks one of the few symbols in exports.map. */
#define EXPORT __attribute__((visibility("default")))

/*
 * The shim's one lock. It guards `environ`, the runtimes' plans and the process's record. A thread
 * may take it again. Its holder calls neither a runtime nor the loader.
 */
void environ_lock(void);
void environ_unlock(void);

/** Holds the lock from here to the end of the block. */
#define HOLD_LOCK __attribute__((cleanup(lock_leave), unused)) const int held = (environ_lock(), 0)

static inline void lock_leave(__attribute__((unused)) const int *held)
{
    environ_unlock();
}

/** Memory that is never freed, since others keep pointers into it. The lock guards it. */
extern struct arena lasting;

/** In a forked child, whose parent's other threads may have held the lock. */
void lock_note_fork(void);

/* report.c: printing. Nothing here changes errno, raises a signal or can be cancelled. */

/** As a runtime is loaded: if there is no stderr now, whatever takes its place is left alone. */
void report_check_stderr(void);

/** Writes each finding, unless this process has written the same one before. */
void report_findings(const struct settings *settings, const struct finding *findings);

void report_not_hooked(const char *path, const char *cause);

/** This copy's own visshim_preload_finding(). */
__typeof__(visshim_preload_finding) report_finding_at;

/** Writes one line if VISSHIM_LOG is at @p level or above. */
void report_log(const struct settings *settings, enum log_level level, const char *format, ...)
    PRINTF_LIKE(3);

/*
 * record_file.c: the process's record, and the file in memory that shows it to `visshim ps`. The
 * file's descriptor is only there for readers to find. The program may close or replace it at any
 * time, since the shim writes through a mapping.
 *
 * The caller holds the shim's lock. If the file cannot be made, the record is not shown.
 */

extern struct record process_record;

/** Whether to show the record. It is false until a runtime starts, and under VISSHIM_RECORD=off. */
extern bool record_file_is_wanted;

/** Shows the record as it is now. Does not change errno. */
void record_file_write(void);

/** As record_append_thread(), with no system call. Returns false if there is no file yet. */
bool record_file_append_thread(struct record_thread thread);

/** In a forked child, which is not to show its parent's record. */
void record_file_note_fork(void);
