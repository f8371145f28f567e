/*
 * A mount namespace for this process, in which some device nodes are gone. Each function returns
 * NULL, or what went wrong. After a failure the process is fit only to exit.
 */
#pragma once

#include <stdbool.h>

#include "util/arena.h"

struct path_list {
    const char *path;
    struct path_list *next;
};

void path_list_add(struct arena *arena, struct path_list **list, const char *path);
bool path_list_has(const struct path_list *list, const char *path);

/**
 * Enters one, from which no mount propagates. Without the right to, it enters a user namespace too,
 * where the uid and gid are the same. The process must have one thread.
 */
const char *namespace_enter(struct arena *arena);

/** Replaces @p directory with a copy that lacks the @p hidden nodes and the links to them. */
const char *namespace_remove(struct arena *arena, const char *directory,
                             const struct path_list *hidden);

/** Binds /dev/null over each of the @p hidden nodes. */
const char *namespace_cover(struct arena *arena, const struct path_list *hidden);
