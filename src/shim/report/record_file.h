/*
 * The process's record (core/record/record.h), and the file in memory that shows it to `visshim
 * ps`. The file's descriptor is only there for readers to find. The program may close or replace it
 * at any time, since the shim writes through a mapping.
 *
 * The caller holds the shim's lock. If the file cannot be made, the record is not shown.
 */
#pragma once

#include "core/record/record.h"

extern struct record process_record;

/** Whether to show the record. It is false until a runtime starts, and under VISSHIM_RECORD=off. */
extern bool record_file_is_wanted;

/** Shows the record as it is now. Does not change errno. */
void record_file_write(void);

/** As record_append_thread(), with no system call. Returns false if there is no file yet. */
bool record_file_append_thread(struct record_thread thread);

/** In a forked child, which is not to show its parent's record. */
void record_file_note_fork(void);
