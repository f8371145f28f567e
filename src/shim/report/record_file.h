/*
 * The memfd that holds the record. Its descriptor is only there for readers to find, and the
 * program may close or replace it at any time: the shim writes through a mapping alone.
 *
 * The caller holds the environment's lock. If the file cannot be made, there is no record.
 */
#pragma once

#include "core/record/record.h"

/** Gives @p record its pid and serial number, and writes it. May change errno. */
void record_file_write(struct record *record);

/** As record_append_thread(), with no system call. Returns false if there is no file yet. */
bool record_file_append_thread(struct record_thread thread);

/** In a forked child, which is not to show its parent's record. */
void record_file_note_fork(void);
