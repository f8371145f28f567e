/* The loader's list as a debugger sees it, which can be read without the loader's lock. */
#pragma once

#include "elf/object.h"

/** @p program is the first object. Without its DT_DEBUG, the functions below give NULL or false. */
void link_map_start(const struct object *program);

/** The head of each namespace's list, from 0; NULL past the last. */
const struct link_map *link_map_head(size_t namespace_index);

/** The last object of the first namespace. The search is quick if @p near is in one of the last. */
const struct link_map *link_map_tail(const void *near);

/** Whether @p address is in the object's `_init`, from which it calls __gmon_start__(). */
bool link_map_initialises_at(const struct link_map *map, const void *address);

/** Whether no other thread exists, to change the list. Only glibc 2.34 and later can tell. */
bool link_map_is_stable(void);
