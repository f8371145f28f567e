/* The shim's output: findings, log lines and the process's record. Also the shim's lock. */
#pragma once

#include "core/record/record.h"
#include "util/scope.h"
#include "util/text.h"

/** Marks one of the few symbols in exports.map. */
#define EXPORT __attribute__((visibility("default")))

/*
 * The shim's only lock. It guards `environ`, the runtimes' plans and the process's record. It is
 * recursive. A thread that holds it must call neither a runtime nor the loader.
 */
void environ_lock(void);
void environ_unlock(void);

/** Holds the lock from here to the end of the block. */
#define HOLD_LOCK __attribute__((cleanup(lock_leave), unused)) const int held = (environ_lock(), 0)

static inline void lock_leave(__attribute__((unused)) const int *held)
{
    environ_unlock();
}

/** Memory that is never freed, as other code keeps pointers into it. The shim's lock guards it. */
extern struct arena lasting;

/** Resets the lock in a forked child, since another thread of the parent may have held it. */
void lock_note_fork(void);

/* report.c: printing. Nothing here changes errno, raises a signal or can be cancelled. */

/** Call it as a runtime loads. If descriptor 2 is closed now, the shim will never write to it. */
void report_check_stderr(void);

/** Writes each finding, unless this process has written the same one before. */
void report_findings(const struct settings *settings, const struct finding *findings);

void report_not_hooked(const char *path, const char *cause);

/** visshim_preload_finding() of this copy of the shim, even if the loader binds another copy's. */
__typeof__(visshim_preload_finding) report_finding_at;

/** Writes one line if VISSHIM_LOG is at @p level or above. */
void report_log(const struct settings *settings, enum log_level level, const char *format, ...)
    PRINTF_LIKE(3);

/*
 * record_file.c: the process's record, and the file in memory from which `visshim ps` reads it. The
 * file's descriptor is only there for readers to find. The program may close or replace it at any
 * time, since the shim writes through a mapping.
 *
 * The caller holds the shim's lock. If the file cannot be made, the record is not published.
 */

extern struct record process_record;

/** Whether to write the file. False until a runtime starts, and under VISSHIM_RECORD=off. */
extern bool record_file_is_wanted;

/** Writes process_record to the file, which it creates if needed. Does not change errno. */
void record_file_write(void);

/** As record_append_thread(), with no system call. Returns false if there is no file yet. */
bool record_file_append_thread(struct record_thread thread);

/** Closes the file in a forked child, which must not publish its parent's record. */
void record_file_note_fork(void);
