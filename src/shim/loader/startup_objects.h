/*
 * The objects that the process started with. They never go away, and every lookup tries them
 * first. For the load callback only.
 */
#pragma once

#include "shim/loader/object.h"

/** The first @p count objects in the loader's list are the start-up objects. */
void startup_objects_set_count(size_t count);
size_t startup_objects_count(void);

/**
 * The address that the loader would give for @p name, or 0. This spares the shim an import, which
 * costs every process a lookup, and may tie it to a newer glibc.
 */
uintptr_t startup_objects_function(const char *name);

/** Whether the program or a preload defines @p key, and is not itself a runtime. */
bool startup_objects_interposes(struct symbol_key key);

/** Whether @p map is the last of them. */
bool startup_objects_is_last(const struct link_map *map);
