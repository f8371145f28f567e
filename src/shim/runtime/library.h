/*
 * The runtime libraries in this process. Only the load callback, __gmon_start__(), adds and removes
 * them, under the loader's lock. Any thread may read the table.
 */
#pragma once

#include <stdatomic.h>

#include "elf/object.h"
#include "registry/query.h"
#include "registry/registry.h"
#include "shim/runtime/hook.h"

#define LIBRARY_LIMIT 16

/** One interface of one loaded object. */
struct library {
    /** 0 for a free entry. It is set last, to a number that no other library has had. */
    _Atomic uint32_t generation;
    _Atomic uintptr_t start;
    _Atomic uintptr_t size;
    const struct interface *_Atomic api;
    /** The vendors with a path marker in its real path, its soname or its DT_NEEDED entries. */
    _Atomic uint32_t marks;
    /** dlclose() may unmap it without notice. Read it only at a load, or in a call into it. */
    struct object object;
    const ElfW(Sym) * key_symbol; /**< A hooked symbol. If it has no stub, the file was reloaded. */
    int hook_count;
    /** It only reads the mask for the interface's library, as HSA does for HIP. */
    bool is_companion;
    _Atomic bool reads_environ;
    /** It could be hooked only in part, so all of its calls go through untouched. */
    _Atomic bool abandoned;

    /* The next five are written under the shim's lock. */
    struct runtime_plan *_Atomic planned;
    struct runtime *_Atomic runtime; /**< `planned->runtime`, for readers without the lock. */
    const struct edit *edits;        /**< The edits from the real environment to its view. */
    char **_Atomic view;             /**< The array that it reads as `environ`. */
    size_t view_capacity;

    const struct library_state *_Atomic state;
    _Atomic int failure; /**< The error that last kept it from starting, or 0. */
};

extern struct library libraries[LIBRARY_LIMIT];
extern _Atomic size_t libraries_used;         /**< No entry from this index on was ever used. */
extern _Atomic uint32_t libraries_generation; /**< The `generation` of the latest library. */

/** The vendors that offer a loaded interface, and have a path marker in some object's path. */
extern _Atomic uint32_t libraries_nearby;

#define FOR_EACH_LIBRARY(item) \
    for (struct library * (item) = library_next(NULL); (item); (item) = library_next(item))

/** The library in use after @p previous, or the first; NULL at the end. */
static inline struct library *library_next(struct library *previous)
{
    for (size_t i = previous ? (size_t)(previous - libraries) + 1 : 0; i < libraries_used; i++)
        if (libraries[i].generation)
            return &libraries[i];
    return NULL;
}

static inline bool library_contains(const struct library *library, uintptr_t address)
{
    return address - library->start < library->size;
}

/** The library that holds @p address, or NULL. */
static inline struct library *library_at(uintptr_t address)
{
    for (size_t i = 0; i < libraries_used; i++)
        if (library_contains(&libraries[i], address))
            return &libraries[i];
    return NULL;
}

static inline struct library *library_of(const struct object *object)
{
    return library_at((uintptr_t)object->dynamic);
}

/** NULL if the table is full. */
struct library *library_add(const struct object *object, const struct interface *api,
                            bool is_companion);

void library_remove(struct library *library);

/** The address of the real function of that name; 0 if there is none, or @p name is NULL. */
uintptr_t library_function(const struct library *library, const char *name);

/** The library in the form that the functions of registry/query.h take. */
struct query_target library_target(const struct library *library);
