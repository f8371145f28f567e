/* The objects that are loaded in this process: listing them, and writing to them. */
#pragma once

#include "elf/object.h"
#include "util/arena.h"

/** A copy of the loader's list, in its order: the program, the preloads, and so on. */
struct objects {
    struct object *all; /**< FOR_EACH_OBJECT skips an entry whose `symbols` is NULL. */
    size_t count;
};

#define FOR_EACH_OBJECT(item, objects)                                                        \
    for (struct object * (item) = (objects)->all; (item) < (objects)->all + (objects)->count; \
         (item)++)                                                                            \
        if ((item)->symbols)

/** The list must not change meanwhile, as in a constructor under dlopen(). Empty without memory. */
struct objects objects_list(struct arena *arena);

/** The first object that defines the function @p name, or NULL. */
const struct object *objects_find(const struct objects *objects, const char *name);

/** The address of the first definition of the function @p name, or 0. */
uintptr_t objects_address(const struct objects *objects, const char *name);

/** The path of the file that is mapped at @p address, or NULL. dladdr() would take a lock. */
const char *mapping_file_at(struct arena *arena, const void *address);

/* link_map.c: the loader's list as a debugger sees it, which can be read without its lock. */

/** Call this first, with the main program. If it has no DT_DEBUG, the list appears empty. */
void link_map_start(const struct object *program);

/** The first object of the link-map namespace with this index, from 0; NULL past the last. */
const struct link_map *link_map_head(size_t namespace_index);

/** The last object of namespace 0. @p near, an address in a recent object or NULL, is a hint. */
const struct link_map *link_map_tail(const void *near);

/** Whether @p address is in the object's `_init`, from which it calls __gmon_start__(). */
bool link_map_initialises_at(const struct link_map *map, const void *address);

/** Whether this is the only thread, so that the list cannot change. False before glibc 2.34. */
bool link_map_is_stable(void);

/* patch.c: writing to an object's symbol table and GOT, which are in read-only pages. */

/** A series of writes to one object. Start from `{.object = ...}`, and end with patch_finish(). */
struct patch {
    const struct object *object;
    /** Leave the pages writable. If threads race, protecting a page again could crash a writer. */
    bool stays_writable;
    uintptr_t start; /**< The range of pages that is writable now. */
    uintptr_t end;
    int protection; /**< The PROT_ flags that those pages had before. */
    int error;
};

/** Writes @p value at @p place, even in a read-only page. Does nothing after an earlier failure. */
void patch_word(struct patch *patch, void *place, uintptr_t value);

/** Restores the protection. Returns 0, or the negative errno with which mprotect() refused. */
int patch_finish(struct patch *patch);

/** One function whose callers are to reach @p target instead. */
struct redirect {
    const char *name;
    uintptr_t target;
    _Atomic uintptr_t *real; /**< Receives the original address before any call is redirected. */
};

/**
 * Redirects functions that @p owner defines, and skips the other names. It rewrites their symbols,
 * so that dlsym() and every later binding give the target, and then the slots of @p callers that
 * are bound already. Calls that the linker resolved inside @p owner are not affected.
 *
 * Returns 0, or the first error of patch_finish().
 */
int patch_redirect(const struct object *owner, const struct redirect *redirects, size_t count,
                   const struct objects *callers);
