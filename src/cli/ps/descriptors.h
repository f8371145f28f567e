/* What a process has open: its record, and device nodes. It is neither stopped nor traced. */
#pragma once

#include "core/record/record.h"

#define RECORD_PATH "/memfd:" RECORD_NAME " (deleted)"

/** A device node, or a file that has the record's name. */
struct descriptor {
    int number;
    const char *path;
    struct descriptor *next;
};

/**
 * Listing every descriptor of a machine takes too long. A runtime starts threads, so this is false
 * for a process with one thread and nothing where a record would be.
 */
bool descriptors_may_matter(int pid);

/** Returns 0, -ENOENT if the process has gone, or another errno. */
int descriptors_read(struct arena *arena, int pid, struct descriptor **descriptors);

const struct descriptor *descriptors_find(const struct descriptor *descriptors, const char *path);

/**
 * Reads the record among the @p descriptors, whatever they lead to by now. @p own_pid is the
 * process's number in its own namespace. Returns 0; -ENOENT if there is none of this process's; or
 * an error of record_parse().
 */
int descriptors_record(struct arena *arena, int pid, int own_pid,
                       const struct descriptor *descriptors, struct record *record);
